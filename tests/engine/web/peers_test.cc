// HTTP/1.1, HTTPS and HTTP/2 against curl and nghttp.

#include <eddy/async/combinators.h>
#include <eddy/async/process.h>
#include <eddy/web/events.h>
#include <eddy/web/files.h>

#include <sstream>

#include "site.h"
#include "support/certificates.h"
#include "support/scratch.h"
#include "support/sockets.h"

namespace eddy::test {
namespace {

using web::Request;

/// What a program prints, and then how it failed if it did. Spaces separate the words of `line`.
Task<std::string> output_of(std::string line) {
  process::Command command;
  std::istringstream words(line);
  words >> command.file;
  for (std::string word; words >> word;) command.arguments.push_back(word);
  const ProgramOutput output = must(co_await eddy::run_program(command));
  const int code = output.status.code;
  co_return std::string(output.out.view()) + (code == 0 ? "" : "exit " + std::to_string(code));
}

enum class Frame : char { headers = 1, reset = 3, settings, goaway = 7 };

/// A short HTTP/2 frame. One of headers is a whole request.
std::string frame(Frame type, char stream, const std::string& payload = "") {
  const char flags = type == Frame::headers ? 5 : 0;
  return std::string{0, 0,     static_cast<char>(payload.size()), static_cast<char>(type), flags, 0, 0,
                     0, stream} +
         payload;
}

const std::string opening = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(Frame::settings, 0);
const std::string get = "\x82\x86\x84\x01\x01z";  // In HPACK, GET http://z/.

class Peers : public CoroutineTest {
 public:
  Peers() {
    const tls::ContextOptions& identity = localhost_identity();
    scratch.put("chain.pem", must(identity.chains[0][0].encode(crypto::KeyFormat::pem)).view());
    scratch.put("key.pem", must(identity.keys[0].encode({})).view());
    scratch.put("public/large", large);
  }

  void start(Site& site, bool secure, web::Options options = {}) {
    site.app.get("/", [](Request& request) {
      const std::string host(request.header("Host").value_or("").substr(0, 9));
      return web::text(std::to_string(request.http_version()) + " " + host)
          .with_header("Keep-Alive", "max=9");
    });
    site.app.get("/cookies",
                 [](Request& request) { return web::text(request.header("cookie").value_or("")); });
    site.app.post("/echo", [](Request& request) { return web::stream(request.body(UINT64_MAX)); });
    site.app.post("/size",
                  [](Request&, std::string_view body) { return web::text(std::to_string(body.size())); });
    site.app.get("/files/*", web::files(scratch / "public"));
    site.app.get("/hang", [this](Request&) { return hang(waiting); });
    site.app.get("/splits", [](Request&) { return web::redirect("a\r\nb: c"); });
    site.app.get("/short",
                 [](Request&) { return web::stream(Flux<Bytes>::just(Bytes::copy("a")), "a/b", 2); });
    if (secure) options.tls = must(web::load_tls(scratch / "chain.pem", scratch / "key.pem"));
    site.start(options);
  }

  Task<std::string> curl(std::string arguments) const {
    return output_of("curl -q -s --noproxy * --max-time 50 --cacert " + scratch / "chain.pem" + " " +
                     arguments);
  }

  const fs::Scratch scratch;
  const std::string large = patterned_bytes(1'500'000);
  int waiting = 0;
};
EDDY_ON_EVERY_BACKEND(Peers);

EDDY_CO_TEST(Peers, CurlGetsTheSameInEachProtocol) {
  for (int variant = 0; variant < 4; ++variant) {
    const bool secure = variant >= 2;
    const bool second = variant % 2 == 1;
    SCOPED_TRACE(variant);
    Site site;
    t.start(site, secure);
    const std::string url = (!second  ? " --http1.1 "
                             : secure ? " "
                                      : " --http2-prior-knowledge ") +
                            site.origin;
    const std::string upload = "--data-binary @" + t.scratch / "public/large";
    const std::string status = " -o /dev/null -w %{http_code}";
    EXPECT_EQ(co_await t.curl(url), second ? "2 127.0.0.1" : "1 127.0.0.1");
    EXPECT_EQ(co_await t.curl("-d abc -H Expect:100-continue" + url + "/size"), "3");
    EXPECT_EQ(co_await t.curl(upload + status + url + "/size"), "413");
    EXPECT_TRUE(co_await t.curl(upload + url + "/echo") == t.large);
    EXPECT_TRUE(co_await t.curl("-r 7-" + url + "/files/large") == t.large.substr(7));
    EXPECT_NE((co_await t.curl("-I" + url + "/files/large")).find("ength: 1500000"), std::string::npos);
    EXPECT_EQ(co_await t.curl(status + url + "/splits"), "500");
    EXPECT_NE((co_await t.curl(url + "/short")).find("exit"), std::string::npos);
    EXPECT_EQ(site.log.size(), 2U);
  }
}

EDDY_CO_TEST(Peers, NghttpRunsManyStreamsThroughSmallWindows) {
  Site site;
  t.start(site, true);
  EXPECT_EQ((co_await output_of("nghttp -y -m 200 " + site.origin)).size(), 200 * 11U);
  EXPECT_EQ((co_await output_of("nghttp -y -m 3 -w 14 -W 15 " + site.origin + "/files/large")).size(),
            3 * t.large.size());
  const std::string upload = "nghttp -y --trailer a:b -d " + t.scratch / "public/large";
  EXPECT_TRUE(co_await output_of(upload + " " + site.origin + "/echo") == t.large);
  EXPECT_EQ(site.log, Lines());
}

EDDY_CO_TEST(Peers, CookiesThatHttp2SendsApartAreOneHeader) {
  Site site;
  t.start(site, false);
  EXPECT_EQ(co_await output_of("nghttp -H cookie:a=1 -H x:y -H cookie:b=2 " + site.origin + "/cookies"),
            "a=1; b=2");
}

EDDY_CO_TEST(Peers, AnHttp2RequestThatComesWithItsResetIsNeitherHandledNorLogged) {
  int handled = 0;
  Site site;
  site.app.get("/", [&](Request&) { return web::text("answer " + std::to_string(++handled)); });
  site.start();
  const std::string cancel("\0\0\0\x08", 4);
  Connection connection = co_await site.dial(opening + frame(Frame::headers, 1, get) +
                                             frame(Frame::reset, 1, cancel) + frame(Frame::headers, 3, get));
  for (std::string heard; heard.find("answer") == std::string::npos;) {
    const Bytes part = must(co_await connection.read());
    if (part.empty()) fail_now("The second request got no answer.");
    heard += part.view();
  }
  EXPECT_EQ(handled, 1);
  EXPECT_EQ(site.log, Lines());
}

EDDY_CO_TEST(Peers, AnHttp2ClientThatGoesCancelsAndAStopLetsStreamsFinish) {
  Site site;
  bool streaming = false;
  site.app.get("/events", [&](Request&) {
    streaming = true;
    using Events = Flux<web::ServerEvent>;
    return web::events(Events::concat({Events::just({"a"}), Events::never()}));
  });
  t.start(site, false, {.stop_timeout = 1h});
  const auto both_wait = [&] { return t.waiting == 2; };
  const process::Command nghttp{.file = "nghttp", .arguments = {"-m", "2", site.origin + "/hang"}};
  co_await when_any(eddy::run_program(nghttp), until(both_wait));
  co_await until([&] { return t.waiting == 0; });

  const auto stop = [&]() -> Task<void> {
    co_await until([&] { return streaming; });
    co_await site.server->stop();
  };
  const auto [frames, nothing] = co_await when_all(output_of("nghttp -v " + site.origin + "/events"), stop());
  EXPECT_NE(frames.find("data: a\n"), std::string::npos) << frames;
  EXPECT_NE(frames.find("recv GOAWAY"), std::string::npos) << frames;
  EXPECT_NE(frames.find("END_STREAM", frames.find("data: a\n")), std::string::npos) << frames;
}

EDDY_CO_TEST(Peers, ConnectionsThatSayNothingAreClosed) {
  Site site;
  t.start(site, false, {.timeouts = {.head = 2ms, .linger = 2ms}});
  EXPECT_EQ(co_await site.converse(""), "");
  EXPECT_EQ(co_await site.converse("PRI"), "");
  std::ignore = co_await site.converse(opening);  // That it ends is all: it may not have been read by then.
}

EDDY_CO_TEST(Peers, AnIdleHttp2ConnectionIsToldToGoAway) {
  Site site;
  t.start(site, false, {.timeouts = {.idle = 2ms}});
  const std::string answer = co_await site.converse(opening + frame(Frame::headers, 1, get));
  const std::string after_the_first_without_error("\0\0\0\1\0\0\0\0", 8);
  EXPECT_TRUE(answer.ends_with(frame(Frame::goaway, 0, after_the_first_without_error)));
}

EDDY_CO_TEST(Peers, TheClientVerifiesTheServer) {
  Site site;
  t.start(site, true);
  EXPECT_FALSE(co_await site.client.get(site.origin));
  site.client = web::Client({.tls = trusting(localhost_identity())});
  EXPECT_EQ(summary(co_await site.client.post(site.origin + "/size", "a/b", "four")), "200 4");
  EXPECT_EQ(outcome_of(co_await timeout(1ms, site.client.get(site.origin + "/hang"))), "ETIMEDOUT");
}

TEST_P(Peers, LoadingAnIdentitySaysWhatIsWrongWithItsKey) {
  const auto failure = [&](const char* key) {
    return web::load_tls(scratch / "chain.pem", scratch / key).error().operation;
  };
  EXPECT_STREQ(failure("chain.pem"), "read the private key");
  scratch.put("other.pem", must(must(crypto::Key::generate({.type = "ed25519"})).encode({})).view());
  EXPECT_STREQ(failure("other.pem"), "match the private key to the certificate");
}

}  // namespace
}  // namespace eddy::test
