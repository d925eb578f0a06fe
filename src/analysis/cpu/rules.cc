#include "analysis/cpu/rules.h"

#include <vector>

// Names are spelled as spelling.h leaves them: "/" is ".", and arguments and templates are gone.
namespace gpuplan::cpu {
namespace {

using enum Cause;

// Where a name as common as "read" is the C library's.
constexpr std::string_view kInLibc =
    "-|*libc.so*|*libc-*|*libpthread*|*ld-musl*|*libsystem_*|*libc.musl*|*/sysdeps/*|*/nptl/*";
constexpr std::string_view kInNode = "node:*|*builtin]";

std::vector<FrameRule> IdleAndProfilerRules() {
  return {
      {kProfiler,
       {"runtime.asyncPreempt*|runtime.sigprof|runtime.sigtramp*|__restore_rt|perf_signal_handler|"
        "backtrace::backtrace::*|pprof::profiler::*|pprof::backtrace::*|ProfileHandler::SignalHandler|"
        "CpuProfiler::prof_handler"}},
      {kIdle,
       {"(idle)|do_idle|cpu_idle|cpu_idle_*|cpu_startup_entry|cpuidle_*|default_idle*|arch_cpu_idle|"
        "intel_idle*|acpi_idle_*|*native_safe_halt|xen_safe_halt|poll_idle|mwait_idle*"}},
      // Waiting for work, which costs CPU only while a thread is put to sleep or woken.
      {kScheduler,
       {"runtime.findRunnable|runtime.findrunnable|runtime.schedule|runtime.park_m|runtime.stopm|"
        "runtime.sysmon|runtime.wakep|runtime.netpoll"}},
      {kScheduler,
       {"runtime.gopark*|runtime.sigNoteSleep|runtime.notetsleepg|time.Sleep|"
        "*ThreadPoolExecutor.getTask|*ForkJoinPool.awaitWork|*Thread.sleep*|*Thread.Sleep*|"
        "*LowLevelLifoSemaphore*|*nanosleep*|tokio::runtime::park::Inner::park*|tokio::*::Parker::park*|"
        "rayon_core::sleep::*|gomp_*barrier_wait*|__kmp_*barrier*|__kmp_wait*|time_sleep|pysleep"},
       Blocks::kYes},
      {kScheduler, {"sleep|usleep|sched_yield|__sched_yield|pause|waitpid|wait4", kInLibc}, Blocks::kYes},
      {kScheduler, {"wait|join|_wait_for_tstate_lock", "threading.py"}, Blocks::kYes},
      {kScheduler,
       {"select|poll|wait|_poll|_try_wait|_wait", "selectors.py|multiprocessing/*|subprocess.py"},
       Blocks::kYes},
      {kScheduler,
       {"_recv|_handle_tasks|_handle_results|_handle_workers|_worker|accept|sleep",
        "multiprocessing/*|concurrent/futures/*|socket.py"},
       Blocks::kAsLeaf},
  };
}

std::vector<FrameRule> GpuRules() {
  return {
      {kGpuSync,
       {"cuda*Synchronize*|cuStreamSynchronize*|cuCtxSynchronize*|cuEventSynchronize*|cudaEventQuery|"
        "cudaStreamQuery|cudaMemcpy*|cuMemcpy*|hip*Synchronize|hipMemcpy*|*_local_scalar_dense*|"
        "*memcpy_and_sync*|c10::cuda::*synchronize*|ggml_backend_cuda_synchronize"}},
      {kGpuSync, {"synchronize", "torch/cuda/*|torch/accelerator/*|cupy/cuda/*"}},
      {kGpuPeers, {"ncclProxy*|ncclGroupEnd*|ncclCommGetAsyncError|c10d::ProcessGroupNCCL::WorkNCCL::*"}},
      {kGpuPeers, {"acquire_read|acquire_write", "*shm_broadcast.py"}},
      {kGpuLaunch, {"cudaLaunch*|cuLaunch*|cudaGraphLaunch*|cuGraphLaunch*|hipLaunch*|hipModuleLaunch*"}},
      {kAllocator,
       {"cudaMalloc*|cudaFree*|cudaHostAlloc|cuMemAlloc*|cuMemFree*|cuMemHostAlloc|"
        "*CUDACachingAllocator*"}},
      {kGpuSync, {"[unknown]", "*libcuda.so*"}},  // The driver has no symbols, and spins while it waits.
      {kTokenizing, {"tokenizers::*|sentencepiece::*|*tiktoken::*"}},
      {kTokenizing,
       {"",
        "*transformers/tokenization_*|transformers/*/tokenization_*|tokenizers/*|tiktoken/*|"
        "sentencepiece/*|*vllm/*tokenizer*|*sglang/*tokenizer*|transformers/utils/chat_template*"}},
      {kLoading, {"_try_get_data|_get_data", "*utils/data/dataloader.py"}, Blocks::kYes},
      {kLoading,
       {"",
        "*torch/utils/data/*|torchvision/datasets/*|torchvision/transforms/*|torchvision/io/*|"
        "webdataset/*|datasets/arrow_dataset.py|datasets/iterable_dataset.py|datasets/formatting/*"}},
      {kLoading, {"_worker_loop|default_collate|tensorflow::data::*"}},
  };
}

std::vector<FrameRule> LockRules() {
  return {
      {kMutex,
       {"sync.(*Mutex).*|internal.sync.(*Mutex).*|sync.(*RWMutex).*|*sync.runtime_Sem*|"
        "runtime.semacquire*|runtime.semrelease*|runtime.lock|runtime.lock2|runtime.unlock2|"
        "runtime.futex*|runtime.procyield*|runtime.osyield|*sync.runtime_doSpin"}},
      {kHandoff,
       {"runtime.chansend*|runtime.chanrecv*|runtime.selectgo|sync.(*Cond).*|sync.(*WaitGroup).Wait"},
       Blocks::kYes},
      {kHandoff,
       {"*ConditionObject.*|*BlockingQueue.take|*BlockingQueue.put|*BlockingQueue.poll|"
        "*BlockingQueue.offer|*SynchronousQueue*|*Object.wait*|*Object.notify*|JVM_MonitorWait|"
        "JVM_MonitorNotify*"},
       Blocks::kYes},
      {kMutex,
       {"ObjectMonitor::*|ObjectSynchronizer::*|*Runtime*::*monitor*|*complete_monitor_*locking*|"
        "java.util.concurrent.locks.Abstract*|*AbstractQueuedSynchronizer*|*ReentrantLock*|"
        "*ReentrantReadWriteLock*|*StampedLock*|java.util.concurrent.Semaphore*|*LockSupport.unpark|"
        "Unsafe_Unpark|SpinPause"}},
      {kMutex, {"*LockSupport.park*|Unsafe_Park|*Unsafe.park|Parker::*"}, Blocks::kYes},
      {kMutex,
       {"System.Threading.Monitor.*|System.Threading.Lock.*|System.Threading.SpinLock*|"
        "System.Threading.SpinWait*|System.Threading.SemaphoreSlim.Wait*|"
        "System.Threading.ReaderWriterLock*|System.Threading.Thread.SpinWait*|JIT_Mon*|AwareLock::*|"
        "Monitor_*Slow*|ThreadNative::SpinWait"}},
      {kHandoff,
       {"System.Threading.WaitHandle.Wait*|System.Threading.ManualResetEventSlim.Wait*"},
       Blocks::kYes},
      {kGil, {"take_gil|drop_gil|PyEval_RestoreThread|PyEval_AcquireThread|PyGILState_Ensure"}},
      {kMutex, {"PyThread_acquire_lock*|PyThread_release_lock|lock_PyThread_*|_PyMutex_*|rlock_acquire"}},
      {kMutex,
       {"acquire|release|__enter__|__exit__|_acquire_restore|_release_save|_is_owned|notify|notify_all|"
        "set|clear|_enter|_release|_exit",
        "threading.py|multiprocessing/synchronize.py|asyncio/locks.py"}},
      {kMutex, {"_acquireLock|_releaseLock|acquire|release", "logging/*"}},
      {kHandoff, {"get|put|task_done", "queue.py"}, Blocks::kAsLeaf},
      {kMutex, {"Atomics.*|*Builtin*_Atomics*|v8::internal::FutexEmulation::*"}},
      {kMutex, {"wait|notify|compareExchange", "*builtin]"}},
      {kHandoff,
       {"*pthread_cond_*|std::condition_variable*::*|std::*::condvar::*|std::sync::mpsc::*|"
        "std::sync::mpmc::*|crossbeam_channel::*|*sem_wait*|*sem_post*|*sem_timedwait*|*sem_clockwait*"},
       Blocks::kYes},
      {kMutex,
       {"*lll_lock_*|*lll_unlock_*|*lll_mutex_*|*pthread_mutex_*lock*|*pthread_rwlock_*lock*|"
        "*pthread_spin_*lock|__gthread_mutex_*|std::*mutex::*|std::lock_guard::*|std::unique_lock::*|"
        "std::scoped_lock::*|std::shared_lock::*|std::*::rwlock::*|std::sys::*locks::*|"
        "std::__atomic_futex*|absl::*Mutex::*|absl::*SpinLock*|parking_lot*::*|lock_api::*|"
        "spin::mutex::*|tbb::*mutex*|folly::*Mutex*|boost::*mutex::*"}},
      {kMutex, {"__futex_*|futex_*|do_futex|*sys_futex|__psynch_*|__ulock_*"}, Blocks::kYes},
      {kMutex,
       {"*queued_spin_lock_slowpath|osq_lock|rwsem_down_*|rwsem_*spin*|mutex_spin_on_owner|__mutex_lock*"}},
  };
}

std::vector<FrameRule> AllocationRules() {
  return {
      {kAllocator,
       {"runtime.mallocgc*|runtime.newobject|runtime.newarray|runtime.growslice|runtime.makeslice*|"
        "runtime.makemap*|runtime.hashGrow|runtime.growWork*|internal.runtime.maps.(*table).rehash|"
        "runtime.concatstring*|runtime.slicebytetostring|runtime.stringtoslicebyte|runtime.convT*|"
        "runtime.gcAssistAlloc*|runtime.(*mheap).*|runtime.(*mcache).*|runtime.(*mcentral).*"}},
      {kCollector,
       {"runtime.gc*|gcWriteBarrier*|runtime.scanobject|runtime.scanObject*|runtime.scanSpan|"
        "runtime.scanblock|runtime.greyobject|runtime.findObject|runtime.markroot*|runtime.bgsweep|"
        "runtime.sweepone|runtime.bgscavenge|runtime.wbBufFlush*|runtime.bulkBarrier*|"
        "runtime.(*sweepLocked).*|runtime._GC"}},
      {kAllocator,
       {"OptoRuntime::new_*|OptoRuntime::multianewarray*|Runtime1::new_*|InterpreterRuntime::_new|"
        "MemAllocator::*|*Klass::allocate*|*CollectedHeap::*alloc*|*Integer.valueOf|*Long.valueOf|"
        "*Double.valueOf|*Arrays.copyOf*|*HashMap.resize|*ArrayList.grow|*StringBuilder.toString|"
        "*StringConcatHelper.*|*AbstractStringBuilder.ensureCapacity*"}},
      {kCollector,
       {"G1*::*|GCTaskThread::run|GangWorker::*|WorkerThread::run|PSPromotionManager::*|PSScavenge*|"
        "PSParallel*|ParCompactionManager::*|DefNewGeneration::*|GenCollectedHeap::*|SerialHeap::*|"
        "MarkSweep::*|ZMark*|ZRelocate*|ZBarrier*|ZDriver*|ZWorker*|Shenandoah*|ConcurrentGCThread::*|"
        "VM_G1*|VM_Parallel*|VM_Gen*",
        "-|*libjvm*"}},
      {kAllocator,
       {"JIT_New*|JIT_Box*|RhpNew*|RhNew*|AllocateObject|AllocateSzArray|AllocateString|"
        "FramedAllocateString|*GCHeap::Alloc|System.GC.Allocate*|System.String.Concat|"
        "System.Array.Resize*|.Concat"}},
      {kCollector, {"WKS::*|SVR::*|System.GC.*|*Garbage Collect*"}},
      {kAllocator,
       {"_PyObject_Malloc|_PyObject_Free|_PyObject_Realloc|PyObject_Malloc|PyObject_Free|"
        "*PyObject_GC_New*|*PyObject_GC_Alloc|PyObject_GC_Del|*PyMem_*alloc|*PyMem_*Free|pymalloc_*|"
        "PyType_GenericAlloc|_PyType_AllocNoTrack|_Py_Dealloc|list_dealloc|dict_dealloc|tupledealloc|"
        "subtype_dealloc|list_resize"}},
      {kAllocator, {"", "copy.py"}},
      {kCollector,
       {"gc_collect*|_PyGC_Collect*|_Py_RunGC|collect_with_callback|visit_decref|visit_reachable|"
        "deduce_unreachable|move_unreachable|subtract_refs"}},
      {kCollector,
       {"(garbage collector)|Garbage Collection|v8::internal::Scavenge*|v8::internal::Heap::*|"
        "v8::internal::M*MarkCompact*|v8::internal::MarkCompact*|v8::internal::*Marking*|"
        "v8::internal::Sweeper*"}},
      {kAllocator, {"v8::internal::Factory*::New*|v8::internal::Runtime_Allocate*|Builtins_GrowFast*"}},
      {kAllocator,
       {"alloc|allocUnsafe*|createUnsafe*|FastBuffer|createPool", "node:buffer|node:internal/buffer"}},
      {kAllocator,
       {"malloc|calloc|realloc|free|cfree|memalign|posix_memalign|aligned_alloc|__libc_*alloc|"
        "__libc_free|_int_*alloc|_int_free*|malloc_consolidate|unlink_chunk|tcache_*|sysmalloc|"
        "operator new*|operator delete*|tc_*alloc|tc_new*|tc_delete*|tc_free*|tcmalloc::*|je_*|_rjem_*|"
        "mi_*alloc*|mi_free*|_mi_*|*__rust_*alloc*|__rdl_*alloc*|alloc::alloc::*|alloc::raw_vec::*|"
        "std::*allocator::*allocate|__gnu_cxx::new_allocator::*|std::vector::_M_realloc_*|"
        "std::*string::_M_create|std::*string::_M_mutate"}},
      {kAllocator, {"mmap|mmap64|__mmap*|munmap|__munmap|madvise|__madvise|brk|sbrk", kInLibc}},
      {kAllocator,
       {"*page_fault|handle_mm_fault|do_translation_fault|clear_page_*|*sys_mmap*|*sys_munmap|"
        "*sys_madvise|*sys_brk"}},
  };
}

std::vector<FrameRule> SerializationRules() {
  return {
      {kJson,
       {"encoding.json.*|*json-iterator.go.*|*goccy.go-json*|*bytedance.sonic*|*easyjson*|"
        "sigs.k8s.io.json*|*tidwall.gjson.*|*fasterxml.jackson.*|tools.jackson.*|*codehaus.jackson.*|"
        "com.google.gson.*|org.json.*|com.alibaba.fastjson*|com.squareup.moshi.*|ObjectMapper.*|"
        "System.Text.Json.*|Newtonsoft.Json.*|v8::internal::Json*|*Builtin*_Json*|JSON.parse|"
        "JSON.stringify|nlohmann::*|rapidjson::*|simdjson::*|Json::*|boost::json::*|cJSON_*|yyjson_*|"
        "json_tokener_*|serde_json::*|simd_json::*|scan_once_unicode|encoder_listencode_*|orjson::*"}},
      {kJson, {"", "json/*|simplejson/*|*_json.cpython*|*ujson*.so|*orjson*.so|fastapi/encoders.py"}},
      {kJson, {"parse|stringify", "*builtin]"}},
      {kRegex,
       {"regexp.*|java.util.regex.*|Pattern$*|Pattern.compile|Matcher.*|"
        "System.Text.RegularExpressions.*|RegExp:*|v8::internal::RegExp*|Builtins_RegExp*|sre_*match*|"
        "sre_*search*|_sre_*|std::*regex*|std::__detail::_Executor*|std::__detail::_Compiler*|"
        "std::__detail::_Scanner*|re2::*|pcre*|boost::re_detail*|regex::*|regex_automata::*|"
        "regex_syntax::*|regexec|regcomp|re_search_internal|onig_*"}},
      {kRegex, {"", "re/*|re.py|sre_*.py|regex/*"}},
      {kEncoding,
       {"encoding.*|google.golang.org.protobuf.*|*golang.protobuf.*|*gogo.protobuf.*|*yaml.v*|"
        "*.yaml.*nmarshal*|*msgpack*|com.google.protobuf.*|org.yaml.*|org.apache.avro.*|"
        "com.esotericsoftware.kryo.*|*ObjectOutputStream.write*|*ObjectInputStream.read*|javax.xml.*|"
        "*org.apache.xerces.*|*xml.bind.*|java.util.Base64*|System.Xml.*|Google.Protobuf.*|"
        "System.Runtime.Serialization.*|MessagePack.*|YamlDotNet.*|google::protobuf::*Message*|"
        "google::protobuf::internal::*|google::protobuf::io::*|YAML::*|pugi::*|tinyxml2::*|xmlParse*|"
        "cereal::*|boost::archive::*|serde*::*|* as serde*|*impl serde*|prost::*|bincode::*|csv::*|"
        "toml::*|structuredClone|v8::internal::Value*erializer::*|_pickle_*"}},
      {kEncoding,
       {"",
        "pickle.py|*_pickle.cpython*|cloudpickle/*|dill/*|multiprocessing/reduction.py|yaml/*|ruamel/*|"
        "xml/*|lxml/*|html/parser.py|bs4/*|csv.py|base64.py|tomllib/*|email/*|google/protobuf/*|"
        "msgpack/*|marshmallow/*|pydantic/*|*pydantic_core*|pandas/io/*|ast.py|configparser.py|"
        "*/js-yaml/*|*node_modules/yaml/*|*/protobufjs/*|*/xml2js/*|*/fast-xml-parser/*|*/csv-parse/*|"
        "*/papaparse/*|*/bson/*|node:v8"}},
      {kText,
       {"fmt.*|strconv.*|internal.strconv.*|text.template*|html.template*|time.Parse*|time.Time.*Format|"
        "net.url.Parse*|*java.util.Formatter*|*String.format|java.text.*|java.time.format.*|"
        "*Double.parseDouble|*Double.toString|*FloatingDecimal*|*Integer.parseInt|*String.split|"
        "java.util.Scanner.*|System.Number.*|System.String.Format*|System.DateTimeParse.*|"
        "System.DateTimeFormat.*|*StringBuilder.AppendFormat*|std::*ostream::*|std::*istream::*|"
        "std::*stringstream::*|std::num_put::*|std::num_get::*|std::__ostream_insert|std::locale::*|"
        "std::*to_string|std::to_chars|std::from_chars|std::*format*|fmt::*|core::fmt::*|alloc::fmt::*|"
        "core::num::dec2flt::*|* as core::fmt::*|*printf|*printf_internal|*printf_chk|*printf_fp*|"
        "*printf_buffer*|*scanf|*scanf_internal|*strtod*|*strtof*|*strtol|*strtol_l*|*strtoul*|"
        "*strftime*|*strptime*|hack_digit|__mpn_*|_Py_dg_*|PyUnicode_Format"}},
      {kText,
       {"",
        "_strptime.py|urllib/parse.py|logging/*|string.py|pprint.py|shlex.py|dateutil/parser/*|jinja2/*|"
        "node:querystring|node:internal/querystring|node:url|node:internal/url|"
        "node:internal/util/inspect|node:internal/encoding|node:string_decoder|*node_modules/qs/*|"
        "*node_modules/moment/*"}},
      {kText, {"*Slice|*Write", "*builtin]"}},  // A Buffer to or from text.
  };
}

std::vector<FrameRule> SyscallRules() {
  return {
      {kNetwork,
       {"net.(*conn).*|net.(*netFD).*|net.(*TCPConn).*|net.(*UDPConn).*|*SocketChannelImpl.*|"
        "*NioSocketImpl.*|*SocketDispatcher.*|*SocketInputStream.*|*SocketOutputStream.*|"
        "io.netty.channel.unix.*|System.Net.Sockets.SocketPal.*|tcp_*|udp_*|inet_*msg|sock_*msg|"
        "sock_*_iter|unix_stream_*|net_rx_action|*sys_send*|*sys_recv*|*sys_accept*|*sys_connect|"
        "sock_call_ex|uv__write|uv__try_write|std::net::*"}},
      {kNetwork,
       {"*epoll_*wait*|runtime.epollwait|*EPoll.wait|*.epollWait*|*KQueue.poll|*sys_poll|*sys_ppoll|"
        "*sys_select|*sys_pselect6|select_epoll_poll*|"
        "*sys.unix.Kevent|*sys.unix.EpollWait|*sys.unix.Poll"},
       Blocks::kYes},
      {kNetwork, {"poll|ppoll|__poll|select|__select|pselect|kevent|accept|accept4", kInLibc}, Blocks::kYes},
      {kNetwork,
       {"send|sendto|sendmsg|sendmmsg|recv|recvfrom|recvmsg|recvmmsg|connect|__libc_send*|__libc_recv*",
        kInLibc}},
      {kNetwork, {"readinto|recv|recv_into|read", "socket.py|ssl.py"}, Blocks::kAsLeaf},
      {kNetwork,
       {"send*|write|_send|_read_ready*", "socket.py|ssl.py|asyncio/selector_events.py|multiprocessing/*"}},
      {kNetwork, {"write*Generic|handleWriteReq|write*String|doSend", kInNode}},
      {kFile,
       {"os.(*File).*|os.ReadFile|os.WriteFile|os.Open*|os.Stat|os.Lstat|os.ReadDir|internal.poll.*|"
        "*FileDispatcherImpl.*|*FileChannelImpl.*|*FileOutputStream.*|*FileInputStream.*|"
        "*RandomAccessFile.*|*UnixNativeDispatcher.*|*UnixFileSystem.*|System.IO.RandomAccess.*|"
        "System.IO.File.*|os_*write*|os_*read|os_stat*|os_open|os_fsync|os_listdir|_io_FileIO_*|"
        "_Py_write*|_Py_read|uv_fs_*|uv__fs_*|node::fs::*|std::fs::*|*std::fs::File as *|"
        "std::sys::*::fd::*|std::sys::fd::*|std::__basic_file::*|_IO_*file_write|_IO_file_read|"
        "__libc_*write*|__libc_*read|__libc_pread64|__libc_open*|vfs_*|ksys_*write*|ksys_*read*|"
        "do_sys_open*|*sys_write*|*sys_read*|*sys_p*write*|*sys_p*read*|*sys_fsync|*sys_fdatasync"}},
      {kFile,
       {"read|write|__read|__write|pread*|pwrite*|readv|writev|open|open64|openat*|close|__close*|fsync|"
        "fdatasync|*stat|*stat64|fstatat*|statx|lseek*|getdents*|access|unlink|rename|sendfile*|fflush|"
        "_IO_fflush",
        kInLibc}},
      {kFile,
       {"", "node:fs|node:internal/fs/*|genericpath.py|*frozen genericpath*|shutil.py|tempfile.py|glob.py"}},
      {kFile,
       {"stat|open|exists|is_file|is_dir|read_*|write_*|walk|_walk|makedirs", "pathlib*|os.py|*frozen os*"}},
      {kFile, {"writeBuffer*|writev|read|readFileUtf8|open|close|*stat|fsync", "*builtin]"}},
      {kSyscall,
       {"syscall.*|runtime.internal.syscall.*|internal.runtime.syscall*|golang.org.x.sys.unix.*|"
        "SystemNative_*|Interop*Sys.*|entry_SYSCALL*|do_syscall_64|x64_sys_call|system_call*|"
        "__x64_sys_*|__arm64_sys_*|el0_svc*|invoke_syscall"}},
      {kSyscall, {"syscall|ioctl|__ioctl|fcntl*|getpid|getppid|fork|vfork|execve", kInLibc}},
  };
}

// Computing, in libraries whose cost has a usual remedy.
std::vector<FrameRule> WorkRules() {
  return {
      {kCompression,
       {"compress.*|*klauspost.compress*|*golang.snappy.*|java.util.zip.*|System.IO.Compression.*|"
        "deflate*|inflate*|ZSTD_*|LZ4_*|BZ2_*|Brotli*|lzma_*|flate2::*|miniz_oxide::*|snappy::*"}},
      {kCompression, {"", "gzip.py|bz2.py|lzma.py|zipfile*|node:zlib|*libz.so*|*libzstd*"}},
      {kCrypto,
       {"crypto.sha*|crypto.md5.*|crypto.aes.*|crypto.rsa.*|crypto.ecdsa.*|crypto.internal.*|"
        "*x.crypto.*crypt.*|sun.security.provider.*|com.sun.crypto.*|System.Security.Cryptography.*|"
        "ring::*|sha2::*|"
        "crypto.tls.(*Conn).*andshake*|crypto.x509.*"}},
      {kCrypto, {"", "hashlib.py|hmac.py|node:internal/crypto/*|*libcrypto*"}},
      {kSorting,
       {"sort.*|slices.Sort*|*TimSort.*|*DualPivotQuicksort.*|*ArraySortHelper*|std::sort|"
        "std::stable_sort|std::__introsort_loop|qsort*|core::slice::sort::*|list_sort*"}},
  };
}

constexpr Match kKernelCode = {"", "[kernel*|*vmlinux*|*.ko|*.ko.*"};

constexpr auto kLibraryCode = std::to_array<Match>({
    // Go's own packages, and modules that are fetched.
    {"runtime.*|internal.*|archive.*|bufio.*|bytes.*|cmp.*|container.*|context.*|crypto.*|"
     "database.sql*|errors.*|hash.*|html.*|image.*|iter.*|log.*|maps.*|math.*|mime.*|os.*|"
     "path.*|reflect.*|slices.*|strings.*|sync.*|testing.*|text.*|time.*|unicode.*|unique.*|type:*|"
     "type..*|vendor.*|golang.org.*|google.golang.org.*",
     "-|*.go|*.s|<autogenerated>"},
    {"io.*|net.*", "*.go"},  // Without a file, these may be Java's packages of a .io or .net domain.
    {"io.(*|io.Copy*|io.copy*|io.Read*|io.Write*|io.fs.*|io.ioutil.*|net.(*|net.Dial*|net.http.*|"
     "net.netip.*|net.rpc.*|net.textproto.*|net.url.*"},
    {"runtime.*|sync.*|reflect.*|aeshashbody|memeqbody|cmpbody|indexbytebody|gogo"},
    {"", "*/pkg/mod/*|*@v*/*.go|*/vendor/*|*/go/src/runtime/*|*.s|*.S"},
    // The JVM.
    {"java.*|javax.*|jakarta.*|jdk.*|sun.*|com.sun.*|kotlin*.*|scala.*|groovy.*|clojure.*|akka.*|"
     "io.netty.*|io.grpc.*|io.vertx.*|reactor.*|org.springframework.*|org.hibernate.*|"
     "org.eclipse.jetty.*|org.apache.catalina.*|org.apache.tomcat.*|org.apache.coyote.*|"
     "org.apache.commons.*|org.apache.logging.*|org.slf4j.*|ch.qos.*|com.google.common.*|Interpreter|"
     "call_stub|StubRoutines*|*Blob|*table stub|*table chunks|*_arraycopy*|I2C*|JavaCalls::*|"
     "JavaThread::*|Thread::call_run|thread_native_entry|thread_entry|java_start|JavaMain|"
     "CompileBroker::*|JVM_*|Java_*|jni_*|Thread.*|String.*|StringBuilder.*|HashMap.*|ArrayList.*|"
     "Arrays.*|*InputStream.*|*OutputStream.*|ThreadPoolExecutor*|FutureTask.*|*[]"},
    // .NET.
    {"System.*|Microsoft.*|Interop*|.*|CPU_TIME|UNMANAGED_CODE_TIME|(Non-Activities)|Threads|"
     "Thread (*|Process64*|*IL_STUB*|JIT_*"},
    // Python, also with the shortened paths that py-spy prints.
    {"",
     "<frozen*|<string>|threading.py|queue.py|asyncio/*|concurrent/*|multiprocessing/*|importlib/*|"
     "runpy.py|contextlib.py|functools.py|collections/*|dataclasses.py|enum.py|typing.py|random.py|"
     "socket*.py|ssl.py|http/*|urllib*/*|pathlib*|posixpath.py|os.py|codecs.py|encodings/*|"
     "subprocess.py|uuid.py|statistics.py|fractions.py|heapq.py|inspect.py|traceback.py|torch*/*|"
     "numpy/*|pandas/*|scipy/*|sklearn/*|PIL/*|transformers/*|vllm/*|sglang/*|tensorflow/*|jax/*|"
     "ray/*|django/*|flask/*|werkzeug/*|fastapi/*|starlette/*|uvicorn/*|gunicorn/*|aiohttp/*|"
     "requests/*|httpx/*|sqlalchemy/*|celery/*|click/*|tqdm/*|*.cpython-*|python3*|*/python3*|python"},
    {"Py*_*|pymain_*|pyrun_*|<listcomp>|<dictcomp>|<setcomp>|<genexpr>|method_vectorcall*|"
     "cfunction_*|slot_tp_*"},
    // Node.
    {"(program)|(root)|v8::*|node::*|uv_*|Builtin*|Stub:*|BytecodeHandler:*"},
    {"", "node:*|internal/*.js|*node_modules/*|*builtin]|node|*/bin/node|native *"},
    // C, C++ and Rust. A leading underscore is reserved to the implementation.
    {"std::*|boost::*|absl::*|folly::*|grpc*::*|Eigen::*|at::*|c10::*|torch::*|core::*|alloc::*|"
     "hashbrown::*|tokio::*|rayon*::*|futures*::*|hyper::*|* as core::ops::function::*|start_thread|"
     "clone|clone3|thread_start|execute_native_thread_routine|memcpy|memmove|memset|memcmp|memchr|"
     "strlen|strcmp|[*]"},
    {"__*|_start|_dl_*|_IO_*|_Py*|_raw_*|asm_*", "-"},
    kKernelCode,
    {"__gnu_cxx::*|__libc_*|__mem*|__str*|_start|_dl_*"},
    {"",
     "[*]|/lib/*|/lib64/*|/usr/lib/*|/usr/lib64/*|/usr/include/*|*libc.so*|*libc-*|*libm.so*|"
     "*libstdc++*|*libgcc*|*libpthread*|*ld-linux*|*ld-musl*|*libjvm*|*libjava*|*libnio*|*libpython*|"
     "*libcoreclr*|*libclrjit*|*libtorch*|*libc10*|*libcu*.so*|*libnccl*|*blas*.so*|/rustc/*|"
     "*/.cargo/registry/*"},
});

constexpr auto kSurelyOwnCode = std::to_array<Match>({
    {"main.*"},
    {"", "*.go|*.py|*.js|*.mjs|*.cjs|*.ts|*.rb|*.php"},
});

constexpr auto kRuntimeRules = std::to_array<RuntimeRule>({
    {Runtime::kGo, {"", "*.go"}},
    {Runtime::kPython, {"", "*.py|<frozen*"}},
    {Runtime::kNode, {"", "*.js|*.mjs|*.cjs|*.ts|node:*|*builtin]"}},
    {Runtime::kJvm, {"", "*.java|*.kt|*.scala|*libjvm*"}},
    {Runtime::kDotnet, {"", "*.cs|*libcoreclr*"}},
    {Runtime::kRust, {"", "*.rs"}},
    {Runtime::kGo, {"runtime.*|main.*|net.http.*|syscall.*"}},
    {Runtime::kJvm, {"java.*|jdk.*|sun.*|Thread.run"}},
    {Runtime::kDotnet, {"System.*|Microsoft.*"}},
    {Runtime::kNode, {"v8::*|(garbage collector)|(program)"}},
    {Runtime::kRust, {"core::*|alloc::*|std::rt::*|std::sys*|tokio::*"}},
});

struct Tools {
  Cause cause;
  std::array<std::string_view, NamesOf(Runtime{}).size()> by_runtime;
};

constexpr auto kTools = std::to_array<Tools>({
    {kMutex,
     {"std::atomic, std::shared_mutex, thread_local", "sync/atomic, sync.RWMutex",
      "LongAdder, ConcurrentHashMap", "threading.local, multiprocessing", "postMessage",
      "Interlocked, ConcurrentDictionary", "std::sync::atomic, RwLock, dashmap"}},
    {kAllocator,
     {"reserve(), std::pmr, jemalloc", "make([]T, 0, n), sync.Pool, GOGC, GOMEMLIMIT",
      "new ArrayList<>(n), StringBuilder, -Xmn", "__slots__, gc.freeze(), gc.set_threshold()",
      "TypedArray, --max-semi-space-size", "ArrayPool<T>, Span<T>, StringBuilder",
      "Vec::with_capacity, clear(), bumpalo"}},
    {kJson,
     {"simdjson", "json.RawMessage, json.Decoder", "ObjectReader, JsonParser", "orjson, msgspec",
      "fast-json-stringify", "JsonSerializerContext, Utf8JsonReader", "#[serde(borrow)], RawValue"}},
    {kRegex,
     {"RE2", "regexp.MustCompile, strings.Cut", "static final Pattern, indexOf", "re.compile, str.partition",
      "startsWith, indexOf", "[GeneratedRegex]", "LazyLock<Regex>"}},
    {kText,
     {"std::to_chars, std::from_chars", "strconv.AppendInt, strings.Builder",
      "StringBuilder, DateTimeFormatter", "datetime.fromisoformat, functools.lru_cache", "",
      "TryFormat, Utf8Formatter", "itoa, ryu"}},
    {kFile,
     {"writev, setvbuf", "bufio.Writer, bufio.Reader", "BufferedOutputStream, BufferedInputStream",
      "io.BufferedWriter, writelines", "fs.createWriteStream, cork()", "BufferedStream",
      "BufWriter, BufReader"}},
    {kCompute,
     {"-O2, -march=native", "", "", "numpy, numba, functools.lru_cache", "", "Vector<T>", "--release"}},
});

}  // namespace

Pattern PatternOf(Cause cause) {
  if (cause <= kSorting) return Pattern::kHotLoop;
  if (cause <= kScheduler) return Pattern::kLock;
  if (cause <= kCollector) return Pattern::kAllocation;
  if (cause <= kLoading) return Pattern::kSerialization;
  if (cause <= kGpuLaunch) return Pattern::kSyscall;
  return cause <= kGpuPeers ? Pattern::kGpuWait : Pattern::kMixed;
}

std::span<const FrameRule> FrameRules() {
  static const std::vector<FrameRule> kRules = [] {
    std::vector<FrameRule> all;
    for (const std::vector<FrameRule>& group :
         {IdleAndProfilerRules(), GpuRules(), LockRules(), AllocationRules(), SerializationRules(),
          SyscallRules(), WorkRules()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return kRules;
}

std::span<const RuntimeRule> RuntimeRules() { return kRuntimeRules; }
std::span<const Match> LibraryCode() { return kLibraryCode; }
std::span<const Match> KernelCode() { return {&kKernelCode, 1}; }
std::span<const Match> SurelyOwnCode() { return kSurelyOwnCode; }

const WorkloadRules& KnownWorkloads() {
  static constexpr WorkloadRules kRules{
      .third_party =
          "kube-proxy*|kubelet|kube-apiserver*|kube-scheduler*|kube-controller*|kube-state-metr*|kube-dns|"
          "etcd|k3s*|rke2*|containerd*|dockerd|crio|conmon|runc*|systemd*|dbus-daemon|sshd|chronyd|"
          "rsyslogd|irqbalance|iptables*|kernel|vmlinux|kworker*|ksoftirqd*|kswapd*|kcompactd*|khugepaged|"
          "migration/*|rcu_*|jbd2*|irq/*|coredns|cilium*|calico*|flannel*|aws-node|istiod|ztunnel|"
          "metrics-server|*node-exporter|node_exporter|cadvisor|prometheus|prometheus-k8s|"
          "prometheus-server|fluent-bit|fluentd|datadog-agent|*dcgm*|nvidia-*|nv-hostengine",
      .third_party_namespaces =
          "kube-system|gpu-operator|*-gpu-operator|kueue-system|volcano-system|istio-system|calico-system|"
          "cert-manager|openshift-*|gke-managed-*|gmp-system",
      .profilers =
          "zymtrace-profil*|parca-agent*|pyroscope-ebpf*|pyroscope-agent*|*ebpf-profiler*|otel-profiling*|"
          "otelcol-ebpf*|gprofiler*",
      .profiler_processes = "perf|py-spy|asprof|rbspy|bpftrace|dotnet-trace",
      .idle_tasks = "swapper|swapper/*"};
  return kRules;
}

std::string_view ToolsFor(Cause cause, Runtime runtime) {
  if (cause == kCollector) cause = kAllocator;
  for (const Tools& tools : kTools) {
    if (tools.cause == cause) return tools.by_runtime.at(static_cast<size_t>(runtime));
  }
  return "";
}

}  // namespace gpuplan::cpu
