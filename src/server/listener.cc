#include "server/listener.h"

#include <sys/resource.h>

#include <csignal>
#include <list>
#include <optional>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "base/text.h"

namespace gpuplan {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

// docs/server.md states these.
constexpr uint32_t kHeaderBytes = 16 << 10;
constexpr uint64_t kBodyBytes = 1 << 20;
constexpr size_t kMostConnections = 1024;
constexpr size_t kMostRequestsUnderWay = 256;
constexpr size_t kWorkers = 16;
constexpr auto kIdleTime = 60s;
constexpr auto kReadTime = 10s;
constexpr auto kWriteTime = 60s;
constexpr auto kLingerTime = 2s;
constexpr auto kShutdownTime = 5s;
constexpr size_t kReadBytes = 4096;

class WebConnection;

// What the connections share. All of it belongs to the one thread that does the I/O.
struct Hub {
  std::list<WebConnection*> connections;  // The one that has waited longest for a request first.
  size_t under_way = 0;
  bool stopping = false;
  Listener::Handler handler;
  asio::io_context io{1};
  asio::thread_pool workers{kWorkers};
};

WebReply AnswerSafely(const Listener::Handler& handler, const WebRequest& request) {
  try {
    return handler.answer(request);
  } catch (const std::exception& error) {
    return ErrorReply(500, {.message = fmt::format("the server failed: {}", error.what()),
                            .remedy = "Ask for less at a time, or report it."});
  }
}

class WebConnection : public std::enable_shared_from_this<WebConnection> {
 public:
  WebConnection(Hub& hub, tcp::socket socket)
      : hub_(hub), stream_(std::move(socket)), place_(hub.connections.insert(hub.connections.end(), this)) {}
  WebConnection(const WebConnection&) = delete;
  WebConnection& operator=(const WebConnection&) = delete;
  ~WebConnection() {
    hub_.connections.erase(place_);
    if (hub_.stopping && hub_.connections.empty()) hub_.io.stop();
  }

  void AwaitRequest() {
    waiting_ = true;
    hub_.connections.splice(hub_.connections.end(), hub_.connections, place_);
    if (buffer_.size() > 0) return ReadRequest();
    stream_.expires_after(kIdleTime);
    stream_.async_read_some(buffer_.prepare(kReadBytes),
                            [self = shared_from_this()](error_code error, size_t bytes) {
                              self->buffer_.commit(bytes);
                              if (!error) self->ReadRequest();
                            });
  }

  // Returns false if it has a whole request to answer.
  bool CloseIfWaiting() {
    if (waiting_) stream_.close();
    return std::exchange(waiting_, false);
  }

 private:
  void ReadRequest() {
    parser_.emplace();
    parser_->header_limit(kHeaderBytes);
    parser_->body_limit(kBodyBytes);
    stream_.expires_after(kReadTime);
    // The head first: read together with some of the body, a length over the limit goes unnoticed.
    http::async_read_header(
        stream_, buffer_, *parser_, [self = shared_from_this()](error_code error, size_t /*bytes*/) {
          if (error || self->parser_->is_done()) return self->OnRequest(error);
          http::async_read(self->stream_, self->buffer_, *self->parser_,
                           [self](error_code later, size_t /*bytes*/) { self->OnRequest(later); });
        });
  }

  void Refuse(unsigned status, const char* message, const char* remedy) {
    keep_alive_ = false;
    Write(ErrorReply(status, {.message = message, .remedy = remedy}));
  }

  WebRequest TakeRequest() {
    http::request<http::string_body> message = parser_->release();
    keep_alive_ = message.keep_alive();
    is_head_ = message.method() == http::verb::head;
    const std::string target(message.target());
    const size_t mark = std::min(target.find('?'), target.size());
    error_code unknown;
    WebRequest request{.method = is_head_ ? "GET" : std::string(message.method_string()),
                       .path = target.substr(0, mark),
                       .query = target.substr(std::min(mark + 1, target.size())),
                       .body = std::move(message.body()),
                       .peer = stream_.socket().remote_endpoint(unknown).address().to_string()};
    for (const auto& field : message) {
      std::string& value = request.headers[Lower(std::string(field.name_string()))];
      value.append(value.empty() ? "" : ",").append(field.value());
    }
    return request;
  }

  void OnRequest(error_code error) {
    waiting_ = is_head_ = false;
    if (error == http::error::header_limit) {
      return Refuse(431, "the headers are too long", "Send at most 16 kB.");
    }
    if (error == http::error::body_limit) return Refuse(413, "the body is too long", "Send at most 1 MB.");
    const bool is_malformed = error.category() == make_error_code(http::error::bad_method).category() &&
                              error != http::error::end_of_stream && error != http::error::partial_message;
    if (is_malformed) {
      return Refuse(400, "this is not an HTTP/1.1 request", "Use http://, since TLS is left to a proxy.");
    }
    if (error) return;
    WebRequest request = TakeRequest();
    if (hub_.handler.is_quick(request)) return Write(AnswerSafely(hub_.handler, request));
    if (hub_.under_way >= kMostRequestsUnderWay) {
      return Refuse(503, "the server is busy", "Try again in a few seconds.");
    }
    ++hub_.under_way;
    asio::post(hub_.workers, [self = shared_from_this(), request = std::move(request)]() mutable {
      Hub& hub = self->hub_;
      WebReply reply = AnswerSafely(hub.handler, request);
      // The connection moves with it, so that it is never freed in this thread.
      asio::post(hub.io, [self = std::move(self), reply = std::move(reply)]() mutable {
        --self->hub_.under_way;
        self->Write(std::move(reply));
      });
    });
  }

  void Write(WebReply reply) {
    AddSecurityHeaders(reply);
    body_ = reply.body != nullptr ? reply.body : std::make_shared<const std::string>();
    keep_alive_ &= !hub_.stopping;
    response_ = {};
    response_.result(reply.status);
    for (const auto& [name, value] : reply.headers) response_.insert(name, value);
    response_.keep_alive(keep_alive_);
    if (reply.status != 304) response_.content_length(body_->size());
    if (!is_head_) response_.body() = {body_->data(), body_->size()};
    stream_.expires_after(kWriteTime);
    http::async_write(stream_, response_, [self = shared_from_this()](error_code error, size_t /*bytes*/) {
      self->body_.reset();
      if (error) return;
      if (self->keep_alive_ && !self->hub_.stopping) return self->AwaitRequest();
      shutdown(self->stream_.socket().native_handle(), SHUT_WR);
      self->stream_.expires_after(kLingerTime);
      self->waiting_ = true;
      self->Linger();
    });
  }

  // Closing with input unread would reset the connection, and the client might never see the reply.
  void Linger() {
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(kReadBytes),
                            [self = shared_from_this()](error_code error, size_t /*bytes*/) {
                              if (!error) self->Linger();
                            });
  }

  Hub& hub_;
  boost::beast::tcp_stream stream_;
  std::list<WebConnection*>::iterator place_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::span_body<const char>> response_;
  std::shared_ptr<const std::string> body_;
  bool waiting_ = true;
  bool keep_alive_ = false;
  bool is_head_ = false;
};

// The usual soft limit of 1,024 files would leave none for reading the clusters.
size_t ConnectionsAllowed() {
  constexpr rlim_t kOtherFiles = 256;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, kMostConnections + kOtherFiles));
  setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur >= kMostConnections + kOtherFiles ? kMostConnections : files.rlim_cur * 3 / 4;
}

class BeastListener : public Listener {
 public:
  error_code Bind(const std::string& host, uint16_t port) {
    try {
      acceptor_ = tcp::acceptor(hub_.io, tcp::endpoint(asio::ip::make_address(host), port));
    } catch (const boost::system::system_error& failure) {
      return failure.code();
    }
    return {};
  }

  [[nodiscard]] uint16_t Port() const override { return acceptor_.local_endpoint().port(); }

  bool Run(Handler handler) override {
    hub_.handler = std::move(handler);
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { Stop(); });
    Accept();
    hub_.io.run();
    return hub_.under_way == 0;
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (hub_.stopping) return;
      if (error) {  // Such as no file being left, which asking again at once would not cure.
        timer_.expires_after(100ms);
        return timer_.async_wait([this](error_code cancelled) { cancelled ? void() : Accept(); });
      }
      // When it is full, whoever has been silent longest makes room, so that idle clients cannot shut others
      // out.
      const auto makes_room = [](WebConnection* other) { return other->CloseIfWaiting(); };
      if (hub_.connections.size() < most_connections_ || std::ranges::any_of(hub_.connections, makes_room)) {
        const int on = 1;
        setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
        std::make_shared<WebConnection>(hub_, std::move(socket))->AwaitRequest();
      }
      Accept();
    });
  }

  void Stop() {
    hub_.stopping = true;
    acceptor_.close();
    for (WebConnection* connection : hub_.connections) connection->CloseIfWaiting();
    if (hub_.connections.empty()) hub_.io.stop();
    timer_.expires_after(kShutdownTime);
    timer_.async_wait([this](error_code /*error*/) { hub_.io.stop(); });
  }

  Hub hub_;
  tcp::acceptor acceptor_{hub_.io};
  asio::signal_set signals_{hub_.io, SIGINT, SIGTERM};
  asio::steady_timer timer_{hub_.io};
  size_t most_connections_ = ConnectionsAllowed();
};

}  // namespace

Result<std::unique_ptr<Listener>> Listener::Open(const std::string& host, uint16_t port) {
  auto listener = std::make_unique<BeastListener>();
  if (const error_code error = listener->Bind(host, port)) {
    return BadInput(fmt::format("cannot listen on {} port {}: {}", host, port, error.message()),
                    "Choose another with --listen HOST:PORT. Port 0 takes any that is free.");
  }
  return listener;
}

}  // namespace gpuplan
