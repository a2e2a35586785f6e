#include <eddy/crypto/cipher.h>
#include <eddy/crypto/kdf.h>
#include <eddy/crypto/random.h>

#include <random>

#include "support.h"

namespace eddy::crypto::testing {
namespace {

Digest digest(const char* name) { return must(Digest::find(name)); }

Cipher start(const char* name, Direction direction, std::string_view key, std::string_view iv,
             const CipherOptions& options = {}) {
  return must(Cipher::create(must(CipherAlgorithm::find(name)), direction, key, iv, options));
}

Result<Buffer> run(Cipher& cipher, std::string_view data) {
  Buffer out;
  EDDY_TRY(cipher.update(data, out));
  EDDY_TRY(cipher.finish(out));
  return out;
}

TEST_F(Crypto, HashesGiveThePublishedValues) {
  EXPECT_EQ(text(hash(digest("RSA-SHA1"), "abc")), unhex("a9993e364706816aba3e25717850c26c9cd0d89d"));
  EXPECT_EQ(text(hash(digest("SHA-256"), "abc")),
            unhex("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));
  EXPECT_EQ(text(hash(digest("shake128"), "")), unhex("7f9c2ba4e88f827d616045507605853e"));
  EXPECT_EQ(text(hash(digest("shake128"), "", 2)), unhex("7f9c"));
  EXPECT_EQ(symbol(hash(digest("sha1"), "", 2)), "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH");
}

TEST_F(Crypto, NamesThatProtectNothingAreRefused) {
  EXPECT_EQ(symbol(Digest::find("null")), "ERR_CRYPTO_INVALID_DIGEST");
  EXPECT_EQ(symbol(Digest::find({"sha1\0x", 6})), "ERR_CRYPTO_INVALID_DIGEST");
  EXPECT_EQ(symbol(CipherAlgorithm::find("null")), "ERR_CRYPTO_UNKNOWN_CIPHER");
}

TEST_F(Crypto, AHashIsReusedAndClonedWhereverTheMessageIsCut) {
  std::mt19937 random(1);
  Hash state = must(Hash::create(digest("sha512")));
  for (int round = 0; round < 50; round++) {
    std::string message(random() % 400, static_cast<char>(round)), first(64, 0), second(64, 0);
    std::size_t cut = random() % (message.size() + 1);
    ASSERT_TRUE(state.update(message.substr(0, cut)));
    Hash copy = must(state.clone());
    ASSERT_TRUE(state.update(message.substr(cut)) && state.finish(first) && copy.finish(second));
    EXPECT_EQ(first, text(hash(state.digest(), message)));
    EXPECT_EQ(second, text(hash(state.digest(), message.substr(0, cut))));
  }
}

TEST_F(Crypto, AMacForgetsItsLastKeyEvenForAnEmptyOne) {
  Mac mac = must(Mac::create("hmac", {.digest = "sha256"}));
  EXPECT_EQ(symbol(mac.update("early")), "ERR_CRYPTO_INVALID_STATE");
  EXPECT_EQ(text(mac.compute("Jefe", "what do ya want for nothing?")),  // RFC 4231
            unhex("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"));
  EXPECT_EQ(text(mac.compute({}, {})),
            unhex("b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad"));
}

TEST_F(Crypto, DerivedKeysMatchTheirRfcs) {
  EXPECT_EQ(text(pbkdf2(digest("sha1"), "password", "salt", 2, 20)),
            unhex("ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957"));
  EXPECT_EQ(text(hkdf(digest("sha256"), std::string(22, 11), "", "", 16)),
            unhex("8da4e775a563c18f715f802a063c5a31"));
  EXPECT_EQ(text(scrypt("", "", {.n = 16, .r = 1}, 16)), unhex("77d6576238657b203b19ca42c18a0497"));
  EXPECT_EQ(symbol(check({.n = 1 << 20})), "ERR_OSSL_EVP_MEMORY_LIMIT_EXCEEDED");
  EXPECT_EQ(symbol(hkdf(digest("sha1"), "k", "", "", 255 * 20 + 1)), "ERR_CRYPTO_INVALID_KEYLEN");
}

TEST_F(Crypto, Pbkdf2AgreesWithTheOpensslProgramOnBothSidesOfABlock) {
  for (const std::size_t size : {64, 65}) {
    const std::string password(size, 'p');
    EXPECT_EQ(text(pbkdf2(digest("sha256"), password, "salt", 3, 70)),
              output_of("openssl kdf -binary -keylen 70 -kdfopt digest:sha256 -kdfopt salt:salt "
                        "-kdfopt iter:3 -kdfopt pass:" +
                        password + " PBKDF2"));
  }
}

TEST_F(Crypto, GcmGivesThePublishedValues) {
  Cipher cipher = start("aes-128-gcm", Direction::encrypt, std::string(16, 0), std::string(12, 0));
  EXPECT_EQ(text(run(cipher, std::string(16, 0))), unhex("0388dace60b6a392f328c2b971b2fe78"));
  EXPECT_EQ(cipher.tag(), unhex("ab6e47d42cec13bdf53a67b21257bddf"));
}

TEST_F(Crypto, TheOpensslProgramEncryptsAlike) {
  std::string key = "000102030405060708090a0b0c0d0e0f";
  std::string theirs =
      output_of("printf 'a message of two blocks' | openssl enc -aes-128-cbc -K " + key + " -iv " + key);
  Cipher decipher = start("aes-128-cbc", Direction::decrypt, unhex(key), unhex(key));
  EXPECT_EQ(text(run(decipher, theirs)), "a message of two blocks");
  decipher = start("aes-128-cbc", Direction::decrypt, std::string(16, 1), unhex(key));
  EXPECT_EQ(symbol(run(decipher, theirs)), "ERR_OSSL_BAD_DECRYPT");
}

TEST_F(Crypto, AuthenticatedModesAcceptOnlyTheRightTag) {
  std::string key(32, 'k'), iv(12, 'n');
  for (const char* name : {"aes-256-gcm", "aes-256-ccm", "aes-256-ocb", "chacha20-poly1305"}) {
    for (std::string_view message : {"", "a message of two blocks"}) {
      SCOPED_TRACE(name);
      Cipher cipher = start(name, Direction::encrypt, key, iv, {.tag_size = 12});
      ASSERT_TRUE(cipher.authenticate("header", message.size()));
      std::string sealed = text(run(cipher, message));
      auto open = [&](std::string_view tag, std::string_view header) -> Result<Buffer> {
        Cipher decipher = start(name, Direction::decrypt, key, iv, {.tag_size = 12});
        if (!tag.empty()) EDDY_TRY(decipher.expect_tag(tag));
        EDDY_TRY(decipher.authenticate(header, sealed.size()));
        return run(decipher, sealed);
      };
      EXPECT_EQ(text(open(cipher.tag(), "header")), message);
      EXPECT_TRUE(is(open(cipher.tag(), "Header").error(), Errc::authentication_failed));
      EXPECT_TRUE(is(open(cipher.tag().substr(0, 8), "header").error(), Errc::invalid_tag_length));
      EXPECT_FALSE(open("", "header"));
    }
  }
}

TEST_F(Crypto, ModesThatTakeOneUpdateRefuseTwoAndNone) {
  const std::string message(32, 'm');
  for (const char* name : {"aes-128-xts", "aes128-wrap", "id-aes128-wrap-pad", "aes-128-cbc-cts"}) {
    SCOPED_TRACE(name);
    const CipherInfo sizes = must(CipherAlgorithm::find(name)).info();
    const std::string key = std::string(sizes.key_size - 1, 'k') + '!', iv(sizes.iv_size, 'n');
    Cipher cipher = start(name, Direction::encrypt, key, iv);
    Buffer sealed;
    ASSERT_TRUE(cipher.update(message, sealed));
    EXPECT_TRUE(is(cipher.update(message, sealed).error(), Errc::unexpected_data));
    ASSERT_TRUE(cipher.finish(sealed));
    Cipher decipher = start(name, Direction::decrypt, key, iv);
    EXPECT_EQ(text(run(decipher, sealed.view())), message);
    EXPECT_TRUE(is(start(name, Direction::encrypt, key, iv).finish(sealed).error(), Errc::no_message));
  }
}

TEST_F(Crypto, RandomBytesDiffer) {
  std::string first(32, 0), second(32, 0);
  ASSERT_TRUE(fill_random(first) && fill_random(second));
  EXPECT_NE(first, second);
}

TEST_F(Crypto, APrimeHasItsSizeAndItsRemainder) {
  std::string prime = text(generate_prime(64, {.modulus = unhex("0100"), .remainder = "\7"}));
  EXPECT_EQ(prime.size(), 8U);
  EXPECT_EQ(prime.back(), 7);
  EXPECT_TRUE(must(is_prime(prime)));
  EXPECT_FALSE(must(is_prime(unhex("0231"))));  // 561, a Carmichael number
}

TEST_F(Crypto, ASearchThatCouldFindNoPrimeIsRefused) {
  // By 12, a prime leaves 1, 5, 7 or 11, and a safe one leaves 11.
  for (char remainder = 0; remainder < 12; ++remainder) {
    PrimeOptions options{.modulus = "\x0c", .remainder = std::string_view(&remainder, 1)};
    const bool possible = remainder % 2 != 0 && remainder % 3 != 0;
    EXPECT_EQ(symbol(generate_prime(32, options)), possible ? "success" : "EINVAL") << +remainder;
    options.safe = true;
    EXPECT_EQ(symbol(generate_prime(32, options)), remainder == 11 ? "success" : "EINVAL") << +remainder;
  }
}

}  // namespace
}  // namespace eddy::crypto::testing
