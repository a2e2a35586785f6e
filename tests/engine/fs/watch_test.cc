#include <eddy/fs/watch.h>

#include <algorithm>

#include "support/scratch.h"

namespace eddy::fs {
namespace {

class Watching : public test::LoopTest {
 protected:
  bool saw(const std::string& event) const { return std::ranges::find(events, event) != events.end(); }
  void expect(const std::string& event) {
    run_until([&] { return saw(event); });
  }

  Scratch dir;
  std::vector<std::string> events;
  Notifier notifier{loop()};
  Watch watch{
      notifier, [this](FileResult<Change> change) {
        const Change given = must(std::move(change));
        events.push_back((given.kind == Change::Kind::modified ? "modified " : "renamed ") + given.name);
      }};
};
EDDY_ON_EVERY_BACKEND(Watching);

TEST_P(Watching, ReportsChangesInADirectory) {
  must(watch.start(dir.root()));
  must(rename(dir.put("a", "x"), dir / "b"));
  expect("renamed b");
  EXPECT_EQ(events, (std::vector<std::string>{"renamed a", "modified a", "renamed a", "renamed b"}));
  watch.stop();
  EXPECT_FALSE(loop().alive());
}

TEST_P(Watching, FailsOnAMissingPath) {
  EXPECT_EQ(outcome_of(watch.start(dir / "absent")), "ENOENT");
  EXPECT_FALSE(watch.active());
}

TEST_P(Watching, FollowsDirectoriesAsTheyAppearAndMove) {
  dir.put("tree/old/f");
  must(watch.start(dir / "tree",
                   {.recursive = true, .skip = [](const std::string& name) { return name == "no"; }}));
  dir.put("tree/no/f");
  dir.put("tree/new/deep/f");
  expect("renamed new/deep/f");

  must(rename(dir / "tree/new", dir / "tree/moved"));
  must(rename(dir / "tree/old", dir / "outside"));
  expect("renamed old");
  dir.put("outside/g");
  dir.put("tree/moved/deep/f", "x");
  expect("modified moved/deep/f");
  EXPECT_FALSE(saw("renamed old/g"));
  EXPECT_FALSE(saw("renamed no/f"));
}

TEST_P(Watching, ACallbackMayDestroyWatchesOfTheSamePath) {
  std::optional<Watch> first;
  std::optional<Watch> second;
  int calls = 0;
  for (std::optional<Watch>* slot : {&first, &second}) {
    slot->emplace(notifier, [&](auto) {
      ++calls;
      first.reset();
      second.reset();
    });
    must((*slot)->start(dir.root()));
  }
  must(watch.start(dir.root()));
  dir.put("a", "x");
  expect("modified a");
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace eddy::fs
