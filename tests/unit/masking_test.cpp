#include "agent/verdict/masking.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace grinder {
namespace {

// Few letters, so that secrets overlap, repeat and nearly match all the time.
rc::Gen<std::string> any_text() {
  return rc::gen::container<std::string>(rc::gen::element('a', 'a', 'b', 'c'));
}

Strings any_secrets() {
  return *rc::gen::resize(4, rc::gen::container<Strings>(rc::gen::resize(5, any_text())));
}

// The plain definition: each stretch of bytes that secrets cover becomes one mask.
std::string masked_slowly(const std::string& text, const Strings& secrets) {
  std::string covered = text;
  for (const std::string& secret : secrets) {
    for (size_t at = 0; at < text.size(); ++at) {
      if (text.compare(at, secret.size(), secret) == 0) covered.replace(at, secret.size(), secret.size(), '*');
    }
  }
  std::string result;
  for (const char byte : covered) {
    if (byte != '*') result += byte;
    if (byte == '*' && !result.ends_with('*')) result += "***";
  }
  return result;
}

TEST(MaskerProperties, AStreamIsMaskedAsAWholeWhereverItIsSplit) {
  EXPECT_TRUE(rc::check([] {
    const Strings secrets = any_secrets();
    Masker masker(secrets);
    for (int stream = 0; stream < 2; ++stream) {
      std::string text;
      std::string released;
      for (const std::string& chunk : *rc::gen::container<Strings>(rc::gen::resize(4, any_text()))) {
        text += chunk;
        released += masker.add(chunk);
      }
      released += masker.finish();
      RC_ASSERT(released == masked_slowly(text, secrets));
    }
  }));
}

TEST(MaskerProperties, NoSecretIsLeft) {
  EXPECT_TRUE(rc::check([] {
    const Strings secrets = any_secrets();
    const std::string masked = Masker(secrets).masked(*any_text() + join(secrets, *any_text()));
    for (const std::string& secret : secrets) RC_ASSERT(secret.empty() || masked.find(secret) == std::string::npos);
  }));
}

TEST(MaskerProperties, ItSaysWhetherItFoundOne) {
  EXPECT_TRUE(rc::check([] {
    const Strings secrets = any_secrets();
    const std::string text = *rc::gen::resize(8, any_text());
    Masker masker(secrets);
    masker.add(text);
    masker.finish();
    RC_ASSERT(masker.has_masked() == (masked_slowly(text, secrets) != text));
  }));
}

TEST(Masker, HoldsBackOnlyWhatMayBeginASecret) {
  Masker masker({"hunter2"});
  EXPECT_EQ(masker.add("the hunt"), "the ");
  EXPECT_EQ(masker.masked("a hunter2 aside"), "a *** aside");
  EXPECT_EQ(masker.add("ed hun"), "hunted ");
  EXPECT_EQ(masker.add("ter2, hunter"), "***, ");
  EXPECT_EQ(masker.finish(), "hunter");
}

TEST(Masker, MasksTheLongerLinesOfASecretByThemselves) {
  const Masker masker({"{\r\n  \"key\": \"0123456789\"\r\n}"});
  EXPECT_EQ(masker.masked("1: {\n2: \"key\": \"0123456789\"\n3: }\n"), "1: {\n2: ***\n3: }\n");
}

TEST(Masker, AnEmptySecretMasksNothing) {
  const Masker masker({""});
  EXPECT_FALSE(masker.has_secrets());
  EXPECT_EQ(masker.masked("text"), "text");
}

}  // namespace
}  // namespace grinder
