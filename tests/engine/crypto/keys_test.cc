#include <eddy/crypto/asymmetric.h>
#include <eddy/crypto/certificate.h>
#include <eddy/crypto/dh_group.h>

#include "support.h"

namespace eddy::crypto::testing {
namespace {

std::vector<Key> one_of_each_signing_type() {
  return {must(Key::generate({.type = "rsa", .bits = 1024})),
          must(Key::generate({.type = "ec", .group = "P-521"})), must(Key::generate({.type = "ed25519"}))};
}

TEST_F(Crypto, KeysSurviveEveryEncoding) {
  for (const Key& key : one_of_each_signing_type()) {
    for (KeyFormat format : {KeyFormat::pem, KeyFormat::der}) {
      KeyEncoding sealed{format, KeyStructure::pkcs8, "secret", "aes-128-cbc"},
          spki{format, KeyStructure::spki};
      std::string encrypted = text(key.encode(sealed));
      EXPECT_TRUE(must(Key::parse_private(encrypted, sealed)).matches(key));
      EXPECT_FALSE(Key::parse_private(encrypted, {format}));
      Key half = must(Key::parse_public(text(key.encode(spki)), spki));
      EXPECT_TRUE(half.matches(key));
      EXPECT_FALSE(half.is_private());
    }
    EXPECT_EQ(text(must(Key::from_jwk(must(key.to_jwk()))).encode({})), text(key.encode({})));
  }
}

TEST_F(Crypto, AJwkWhoseHalvesAreOfDifferentKeysIsRefused) {
  const std::vector<Key> keys = one_of_each_signing_type(), others = one_of_each_signing_type();
  for (std::size_t index = 0; index < keys.size(); ++index) {
    // The first member of a name counts.
    Jwk mixed = must(others[index].public_key().to_jwk());
    for (const auto& member : must(keys[index].to_jwk())) mixed.push_back(member);
    EXPECT_EQ(symbol(Key::from_jwk(mixed)), "ERR_CRYPTO_INVALID_JWK") << keys[index].type();
  }
}

TEST_F(Crypto, ThePublicHalfGivesNothingPrivateAway) {
  for (const Key& key : one_of_each_signing_type()) {
    Key half = key.public_key();
    EXPECT_FALSE(half.encode({}));
    EXPECT_FALSE(half.to_raw(RawPart::private_key));
    EXPECT_FALSE(sign(half, "message"));
    EXPECT_FALSE(must(Key::from_jwk(must(half.to_jwk()))).is_private());
  }
}

TEST_F(Crypto, SignaturesVerifyOnlyTheirMessage) {
  for (const Key& key : one_of_each_signing_type()) {
    for (bool fixed_width : {false, true}) {
      SignatureOptions options{.fixed_width = fixed_width};
      std::string signature = text(sign(key, "message", options));
      EXPECT_TRUE(must(verify(key.public_key(), "message", signature, options)));
      EXPECT_FALSE(must(verify(key, "massage", signature, options)));
      EXPECT_FALSE(must(verify(key, "message", signature.substr(1), options)));
    }
  }
}

TEST_F(Crypto, Curve25519MatchesItsRfcs) {
  Key signer = must(Key::from_raw("ed25519", RawPart::private_key,
                                  unhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")));
  EXPECT_EQ(text(sign(signer, "")).substr(0, 16), unhex("e5564300c360ac729086e2cc806e828a"));
  Key own = must(Key::from_raw("x25519", RawPart::private_key,
                               unhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")));
  Key peer = must(Key::from_raw("x25519", RawPart::public_key,
                                unhex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")));
  EXPECT_EQ(text(agree(own, peer)),
            unhex("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"));
}

TEST_F(Crypto, PointsAndScalarsOffTheCurveAreRefused) {
  for (const std::string& point : {std::string(1, 0), std::string(65, 4)})
    EXPECT_FALSE(Key::from_raw("ec", RawPart::public_key, point, "P-256"));
  for (const std::string& scalar : {std::string(32, 0), std::string(32, '\xff')})
    EXPECT_FALSE(Key::from_raw("ec", RawPart::private_key, scalar, "P-256"));
}

TEST_F(Crypto, OaepBindsItsLabel) {
  Key key = must(Key::generate({.type = "rsa", .bits = 1024}));
  std::string sealed = text(rsa(RsaOperation::public_encrypt, key, "message", {.label = "a"}));
  EXPECT_EQ(text(rsa(RsaOperation::private_decrypt, key, sealed, {.label = "a"})), "message");
  EXPECT_EQ(symbol(rsa(RsaOperation::private_decrypt, key, sealed)), "ERR_OSSL_RSA_OAEP_DECODING_ERROR");
}

TEST_F(Crypto, BothSidesOfAGroupAgreeAndTrivialKeysAreRefused) {
  DhGroup group = must(DhGroup::named("modp2"));
  std::string a = text(group.generate_private_key()), b = text(group.generate_private_key());
  EXPECT_EQ(text(group.agree(a, text(group.public_key(b)))), text(group.agree(b, text(group.public_key(a)))));
  EXPECT_TRUE(is(group.agree(a, "\1").error(), Errc::peer_key_too_small));
  EXPECT_TRUE(is(group.agree(a, group.prime).error(), Errc::peer_key_too_large));
  group.prime.back() = '\xfd';
  EXPECT_EQ(must(group.faults()), 1);
}

TEST_F(Crypto, ReadsWhatTheOpensslProgramWrites) {
  std::string pem = output_of(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout - -set_serial 4660 "
      "-subj /O=Eddy/CN=test -addext 'subjectAltName=DNS:*.example.com,IP:127.0.0.1' 2>/dev/null");
  // As an editor on Windows would save it.
  std::string saved = "\xef\xbb\xbf";
  for (char c : pem) saved += c == '\n' ? "\r\n" : std::string(1, c);

  Key key = must(Key::parse_private(saved));
  Certificate certificate = must(Certificate::parse(saved));
  EXPECT_EQ(key.details().curve, "prime256v1");
  EXPECT_TRUE(must(Key::parse_public(saved)).matches(key));
  EXPECT_EQ(certificate.subject().text, "O=Eddy\nCN=test");
  EXPECT_EQ(certificate.serial_number(), "1234");
  EXPECT_EQ(certificate.alternative_names(), "DNS:*.example.com, IP Address:127.0.0.1");
  EXPECT_EQ(must(certificate.match_host("a.example.com")), "*.example.com");
  EXPECT_EQ(must(certificate.match_host("a.example.com", no_wildcards)), std::nullopt);
  EXPECT_TRUE(must(certificate.matches_ip("127.0.0.1")));
  EXPECT_TRUE(certificate.is_signed_by(key));
  EXPECT_TRUE(must(verify(key, text(certificate.signed_part()), certificate.signature().value.view())));
  EXPECT_EQ(must(Certificate::parse_all(pem + pem)).size(), 2U);
  EXPECT_EQ(symbol(Certificate::parse("nonsense")), "ERR_OSSL_PEM_NO_START_LINE");
}

}  // namespace
}  // namespace eddy::crypto::testing
