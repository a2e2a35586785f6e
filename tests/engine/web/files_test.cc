#include <eddy/http/serializer.h>
#include <eddy/web/files.h>

#include "site.h"
#include "support/scratch.h"
#include "support/sockets.h"

namespace eddy::test {
namespace {

class StaticFiles : public CoroutineTest {
 public:
  StaticFiles() {
    scratch.put("secret", "secret");
    scratch.put("root/a b.TXT", "0123456789");
    scratch.put("root/docs/index.html", "docs");
    scratch.put("root/.env", "secret");
    scratch.put("root/.well-known/proof", "proof");
  }

  void start(Site& site) const {
    site.app.get("/static/*", web::files(scratch / "root"));
    site.start();
  }

  const fs::Scratch scratch;
};
EDDY_ON_EVERY_BACKEND(StaticFiles);

EDDY_CO_TEST(StaticFiles, FilesAndDirectoriesAreServed) {
  Site site;
  t.scratch.put("root/empty");
  t.start(site);
  const web::WholeResponse file = co_await site.fetch("GET /static/a%20b.TXT");
  EXPECT_EQ(file.text(), "0123456789");
  EXPECT_EQ(file.header("content-type"), "text/plain; charset=utf-8");
  EXPECT_EQ(co_await site.ask("GET /static/empty", "Range: bytes=0-"), "200 ");
  EXPECT_EQ(co_await site.ask("GET /static/docs/"), "200 docs");
  EXPECT_EQ(co_await site.ask("GET /static/.well-known/proof"), "200 proof");
  EXPECT_EQ(co_await site.ask("GET /static/"), "404 Not Found");
  EXPECT_EQ((co_await site.fetch("GET /static/docs?q")).header("location"), "./docs/?q");
  EXPECT_EQ((co_await site.fetch("GET /static")).header("location"), "./static/");
  EXPECT_THROW(web::files(t.scratch / "secret"), std::invalid_argument);
}

EDDY_CO_TEST(StaticFiles, NothingOutsideTheRootIsServed) {
  Site site;
  fs::must(fs::symlink("../secret", t.scratch / "root/up"));
  fs::must(fs::symlink(t.scratch / "secret", t.scratch / "root/absolute"));
  fs::must(fs::symlink("..", t.scratch / "root/parent"));
  fs::must(fs::symlink("loop", t.scratch / "root/loop"));
  fs::must(fs::symlink("../a b.TXT", t.scratch / "root/docs/inside"));
  t.scratch.fifo("root/fifo");
  t.start(site);
  EXPECT_EQ(co_await site.ask("GET /static/docs/inside"), "200 0123456789");
  Lines paths{"../secret",     "%2e%2e/secret", "docs/..%2f..%2fsecret", "up", "absolute",
              "parent/secret", "loop"};
  paths.insert(paths.end(),
               {"fifo", ".env", "docs%2f..%2f.env", t.scratch / "secret", std::string(5000, 'a')});
  for (const std::string& path : paths) {
    const std::string request = "GET /static/" + path + " HTTP/1.0\r\n\r\n";
    EXPECT_TRUE((co_await site.converse(request)).starts_with("HTTP/1.1 404")) << path;
  }
  EXPECT_EQ(site.log, Lines());
}

EDDY_CO_TEST(StaticFiles, RangesAreServedOrRefusedOrIgnored) {
  Site site;
  const std::string large = patterned_bytes(300'000);
  t.scratch.put("root/large", large);
  t.start(site);
  const auto range = [&](std::string text) { return site.ask("GET /static/a%20b.TXT", "Range: " + text); };
  EXPECT_EQ(co_await range("bytes=2-4"), "206 234");
  EXPECT_EQ(co_await range("bytes=8-"), "206 89");
  EXPECT_EQ(co_await range("bytes=-3"), "206 789");
  EXPECT_EQ(co_await range("bytes=-30"), "206 0123456789");
  EXPECT_EQ(co_await range("bytes=9-99999999999999999999999"), "206 9");
  EXPECT_TRUE((co_await range("bytes=10-")).starts_with("416"));
  EXPECT_TRUE((co_await range("bytes=-0")).starts_with("416"));
  for (const char* ignored : {"bytes=4-2", "bytes=0-1,3-4", "bytes=-", "bytes=1", "lines=1-2"}) {
    EXPECT_EQ(co_await range(ignored), "200 0123456789") << ignored;
  }

  const web::WholeResponse part = co_await site.fetch("GET /static/large", "Range: bytes=5-200004");
  EXPECT_EQ(part.header("content-range"), "bytes 5-200004/300000");
  EXPECT_TRUE(part.text() == large.substr(5, 200'000));
  EXPECT_EQ((co_await site.fetch("HEAD /static/large")).header("content-length"), "300000");
}

EDDY_CO_TEST(StaticFiles, ConditionsFollowTheFile) {
  Site site;
  t.start(site);
  const std::string get = "GET /static/a%20b.TXT";
  const web::WholeResponse first = co_await site.fetch(get);
  const std::string tag(*first.header("etag"));
  const std::string date(*first.header("last-modified"));
  EXPECT_EQ(co_await site.ask(get, "If-None-Match: \"other\", W/" + tag), "304 ");
  EXPECT_EQ(co_await site.ask(get, "If-Modified-Since: " + date), "304 ");
  EXPECT_EQ(co_await site.ask(get, "If-Match: " + tag), "200 0123456789");
  EXPECT_EQ(co_await site.ask(get, "If-Unmodified-Since: " + date), "200 0123456789");
  EXPECT_EQ(co_await site.ask(get, "If-Unmodified-Since: " + http::format_date(86400)),
            "412 Precondition Failed");

  web::ClientRequest resumed = site.request(get, "If-Range: " + tag);
  resumed.headers.emplace_back("Range", "bytes=9-");
  EXPECT_EQ(summary(co_await site.client.send(resumed)), "206 9");
  t.scratch.put("root/a b.TXT", "changed");
  EXPECT_EQ(summary(co_await site.client.send(resumed)), "200 changed");
  EXPECT_EQ(co_await site.ask(get, "If-None-Match: " + tag), "200 changed");
  EXPECT_EQ(co_await site.ask(get, "If-Match: " + tag), "412 Precondition Failed");
}

}  // namespace
}  // namespace eddy::test
