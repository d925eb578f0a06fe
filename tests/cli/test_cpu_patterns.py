"""The frame rules, on stacks as each runtime's profilers spell them. None is from a sample profile."""

import pytest
from pytest import approx

from support import profiles as p
from support.profiles import cpu, notes, ranking

KERNEL_FUTEX = "entry_SYSCALL_64_[k];do_syscall_64_[k];__x64_sys_futex_[k];do_futex_[k];futex_wake_[k]"

# For each runtime: the callers, the user's function, and what that calls for each cause.
RUNTIMES = {
    "go": (
        "net/http.(*conn).serve",
        "example.com/shop/cart.(*Store).Put",
        {
            "mutex": "sync.(*RWMutex).Lock;sync.(*Mutex).lockSlow;runtime.procyield",
            "handoff": "runtime.chansend1;runtime.lock2",
            "allocator": "runtime.growslice;runtime.mallocgc;runtime.lock2",
            "encoding": "google.golang.org/protobuf/proto.Unmarshal;reflect.New;runtime.mallocgc",
            "regex": "regexp.MustCompile;runtime.memmove",
            "network": "bufio.(*Writer).Flush;net.(*conn).Write;internal/poll.(*FD).Write;syscall.Syscall",
            "compute": "runtime.mapaccess1_faststr;runtime.asyncPreempt",
        },
    ),
    "jvm": (
        "java/lang/Thread.run;org/eclipse/jetty/server/Server.handle",
        "io/acme/Cart.put",
        {
            "mutex": f"SharedRuntime::complete_monitor_locking_C;ObjectMonitor::enter;{KERNEL_FUTEX}",
            "allocator": "java/util/HashMap.put_[j];java/util/HashMap.resize_[i];OptoRuntime::new_array_C",
            "json": "com.fasterxml.jackson.databind.ObjectMapper.readValue;java.util.Arrays.copyOf",
            "text": "Ljava/lang/String;::format",
            "file": "java/io/FileOutputStream.write;Java_java_io_FileOutputStream_write;write",
            "compute": "java/util/ArrayList.indexOf;java/lang/String.equals",
        },
    ),
    "python": (
        "_bootstrap (threading.py:995);dispatch_request (flask/app.py:880)",
        "read (shop/cart.py)",
        {
            "mutex": "put (queue.py:133);__enter__ (threading.py:272)",
            "gil": "PyEval_RestoreThread (python3.11);take_gil (python3.11);pthread_cond_wait (libc.so.6)",
            "collector": "_Py_HandlePending (python3.13);gc_collect_region (python3.13)",
            "encoding": "safe_load (/usr/lib/python3/dist-packages/yaml/__init__.py:125)",
            "network": "sendall (ssl.py:1273);write (libc.so.6)",
            "compute": "norm (numpy/linalg/linalg.py:2550)",
        },
    ),
    "node": (
        "node::Start;JS:~emit node:events:467:44",
        "JS:*put /srv/cart.js:12:3",
        {
            "mutex": "v8::internal::Builtin_AtomicsWait;v8::internal::FutexEmulation::WaitJs32",
            "collector": "v8::internal::Heap::CollectGarbage;v8::internal::Scavenger::Process",
            "json": "v8::internal::Builtin_JsonParse;v8::internal::JsonParser<unsigned char>::ParseJson",
            "file": "node::fs::WriteBuffer;uv_fs_write",
            "compute": "Builtins_ArrayIndexOf",
        },
    ),
    "dotnet": (
        "System.Threading!ThreadPoolWorkQueue.Dispatch",
        "Shop.Carts!CartService.Put",
        {
            "mutex": "System.Private.CoreLib!System.Threading.Monitor.Enter(class System.Object)",
            "allocator": "JIT_NewArr1;WKS::GCHeap::Alloc",
            "json": "System.Text.Json!JsonSerializer.Deserialize",
            "file": "System.IO!RandomAccess.WriteAtOffset;SystemNative_PWrite",
            "compute": "System.Linq!Enumerable.Where",
        },
    ),
    "native": (
        "_start;__libc_start_main;main",
        "shop::Cart::put(int)",
        {
            "mutex": f"___pthread_rwlock_wrlock;{KERNEL_FUTEX}",
            "allocator": "_Znwm;__GI___libc_malloc;_int_malloc.constprop.0",
            "json": "nlohmann::basic_json<std::map, std::vector>::parse(char const*);malloc",
            "text": "_ZNSo9_M_insertIdEERSoT_",
            "network": "sendmsg@plt;do_syscall_64_[k];tcp_sendmsg_[k]",
            "gpu-sync": "cudaStreamSynchronize;sched_yield;do_syscall_64_[k]",
            "compute": "std::_Rb_tree<int, int>::find",
        },
    ),
    "rust": (
        "std::rt::lang_start;core::ops::function::FnOnce::call_once",
        "shop::cart::put",
        {
            "mutex": "parking_lot::raw_mutex::RawMutex::lock_slow;syscall",
            "allocator": "alloc::raw_vec::finish_grow;realloc",
            "json": "_ZN10serde_json2de10from_slice17h0123456789abcdefE",
            "file": "<std::fs::File as std::io::Write>::write;__libc_write",
            "compute": "core::iter::traits::iterator::Iterator::fold",
        },
    ),
}
PATTERNS = {
    "lock": ["mutex", "handoff", "gil"],
    "allocation": ["allocator", "collector"],
    "serialization": ["json", "regex", "text", "encoding"],
    "syscall": ["file", "network"],
    "gpu-wait": ["gpu-sync"],
    "hot-loop": ["compute"],
}


@pytest.mark.parametrize(
    "runtime, cause", [(name, cause) for name in RUNTIMES for cause in RUNTIMES[name][2]]
)
def test_the_cause_is_charged_to_the_users_function(gpuplan, runtime, cause):
    callers, own, callees = RUNTIMES[runtime]
    result = cpu(
        gpuplan, p.folded({f"{callers};{own};{callees[cause]}": 70, f"{callers};{own}": 20, callers: 10})
    )
    issue = result["issues"][0]
    assert (issue["cause"], issue["function"], result["analyzed"]["runtime"]) == (cause, own, runtime)
    assert cause in PATTERNS[result["pattern"]]
    assert issue["share"] == approx(0.9 if cause == "compute" else 0.7)


@pytest.mark.parametrize(
    "stacks, pattern",
    [
        ({"GangWorker::run;G1ParTask::work;SpinPause": 80, "App.main": 20}, "allocation"),
        ({"main.main;sort.Slice;main.less": 90, "main.main;sort.Slice": 10}, "hot-loop"),
        ({"main.main;encoding/json.Marshal;main.(*Order).MarshalJSON": 100}, "hot-loop"),
        ({"run (app.py:1);malloc (app.py:7)": 100}, "hot-loop"),
        ({"run (app.py:1);__enter__ (db.py:7)": 100}, "hot-loop"),
        ({f"main.main;main.f{i}": 10 for i in range(20)}, "mixed"),
        ({"runtime.mcall;runtime.findRunnable;runtime.futex": 60, "main.main;main.work": 40}, "hot-loop"),
        ({"runtime.mcall;runtime.findRunnable;runtime.futex": 50, "main.f;sync.(*Mutex).Lock": 50}, "lock"),
        ({"step (w.py:1);acquire_read (vllm/shm_broadcast.py:4);sched_yield (libc.so.6)": 100}, "gpu-wait"),
    ],
    ids=lambda each: each if isinstance(each, str) else next(iter(each))[-30:],
)
def test_a_frame_takes_its_meaning_from_the_stack(gpuplan, stacks, pattern):
    assert cpu(gpuplan, p.folded(stacks))["pattern"] == pattern


def test_the_collector_is_charged_to_the_parser_that_feeds_it(gpuplan):
    stacks = {"runtime.gcBgMarkWorker": 55, "main.f;encoding/json.Unmarshal;runtime.mallocgc": 45}
    assert cpu(gpuplan, p.pprof(stacks))["pattern"] == "serialization"


def test_the_collector_is_laid_to_whoever_allocates(gpuplan):
    stacks = {"runtime.gcBgMarkWorker": 50, "main.spin": 40, "main.parse;fmt.Sprint;runtime.mallocgc": 10}
    (issue,) = [each for each in cpu(gpuplan, p.pprof(stacks))["issues"] if each["cause"] == "collector"]
    assert (issue["function"], issue["functionInferred"]) == ("main.parse", True)


def test_the_names_of_hotspots_own_map_lose_their_types(gpuplan):
    stack = "StubRoutines (1);Interpreter;void com.acme.Cart.put(int);boolean java.util.regex.Matcher.find()"
    issue = cpu(gpuplan, p.perf({stack: 100}))["issues"][0]
    assert (issue["cause"], issue["function"]) == ("regex", "void com.acme.Cart.put(int)")


def test_an_installed_package_is_the_users_only_where_nothing_else_is(gpuplan):
    installed = "score@/venv/lib/python3.12/site-packages/shop/rank.py"
    for caller, owner in (("<module>@/venv/bin/shop", "score"), ("main@/app/main.py", "main")):
        assert cpu(gpuplan, p.pprof({f"{caller};{installed}": 100}))["issues"][0]["function"] == owner


def test_a_library_that_hides_its_caller_is_still_a_hot_loop(gpuplan):
    start = "start_thread@/usr/lib/libc.so.6"
    result = cpu(gpuplan, p.perf({f"{start};__sin_fma@/usr/lib/libm.so.6": 90, f"{start};shop::wave": 10}))
    issue = result["issues"][0]
    assert (result["pattern"], issue["frame"]) == ("hot-loop", "__sin_fma")
    assert (issue["function"], issue["functionInferred"]) == ("shop::wave", True)


def test_known_work_is_an_issue_even_with_no_caller_of_the_users(gpuplan):
    stacks = {
        "net/http.(*conn).serve;crypto/tls.(*Conn).HandshakeContext;crypto/rsa.decrypt": 80,
        "main.f": 20,
    }
    issue = cpu(gpuplan, p.pprof(stacks))["issues"][0]
    assert (issue["cause"], issue["function"], issue["share"]) == ("crypto", None, approx(0.8))


def test_blocked_threads_cost_nothing(gpuplan):
    stacks = {
        "work@app.py": 100,
        "loop@app.py;wait@threading.py": 400,
        "serve@app.py;select@selectors.py": 500,
    }
    result = cpu(gpuplan, p.speedscope(stacks))
    assert (result["cores"], ranking(result), result["pattern"]) == (
        approx(1),
        approx({"app": 0.1}),
        "hot-loop",
    )
    assert "--native" in notes(result)


def test_a_stack_without_frame_pointers_has_a_pattern_and_no_caller(gpuplan):
    result = cpu(gpuplan, p.perf({"[unknown]@[unknown];_int_malloc@/usr/lib/libc.so.6": 100}))
    assert (result["pattern"], result["issues"][0]["function"]) == ("allocation", None)
    assert "-fno-omit-frame-pointer" in result["findings"][0]["evidence"]
