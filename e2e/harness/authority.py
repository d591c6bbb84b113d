"""Throw-away keys that issue certificates as Fulcio does and log entries as Rekor v1 does, and their trusted root."""

import base64
import hashlib
import json
import struct
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

FULCIO_ARC = "1.3.6.1.4.1.57264.1"
FULCIO_CLAIMS = {"issuer": 8, "identity": 9, "repository": 12, "trigger": 20, "run": 21}
EMBEDDED_TIMESTAMPS = "1.3.6.1.4.1.11129.2.4.2"
OCTET_STRING, UTF8_STRING = 0x04, 0x0C
NAME = x509.Name([x509.NameAttribute(oid, "stand-in") for oid in (NameOID.ORGANIZATION_NAME, NameOID.COMMON_NAME)])


class Key:
    def __init__(self) -> None:
        self.private = ec.generate_private_key(ec.SECP256R1())
        self.public = self.private.public_key().public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        self.id = sha256(self.public)

    def sign(self, message: bytes) -> bytes:
        return self.private.sign(message, ec.ECDSA(hashes.SHA256()))


class Authority:
    def __init__(self) -> None:
        self._ca, self._certificate_log, self._log = Key(), Key(), Key()
        public = self._ca.private.public_key()
        self._root = self._issue(
            builder(NAME, public, timedelta(days=1))
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(key_usage(is_ca=True), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        )

    def trusted_root(self, url: str) -> dict[str, Any]:
        always = {"start": "2020-01-01T00:00:00Z"}

        def log(key: Key) -> dict[str, Any]:
            public = {"rawBytes": b64(key.public), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": always}
            return {"baseUrl": url, "hashAlgorithm": "SHA2_256", "publicKey": public, "logId": {"keyId": b64(key.id)}}

        authority = {
            "subject": {"organization": "stand-in", "commonName": "stand-in"},
            "uri": url,
            "certChain": {"certificates": [{"rawBytes": b64(self._root.public_bytes(serialization.Encoding.DER))}]},
            "validFor": always,
        }
        return {
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [authority],
            "ctlogs": [log(self._certificate_log)],
            "tlogs": [log(self._log)],
            "timestampAuthorities": [],
        }

    def certify(self, public_key_pem: str, claims: dict[str, str]) -> list[str]:
        """A chain in PEM for a key, whose first certificate has a value for each of `FULCIO_CLAIMS`."""
        public = serialization.load_pem_public_key(public_key_pem.encode())
        assert isinstance(public, ec.EllipticCurvePublicKey)
        name = x509.SubjectAlternativeName([x509.UniformResourceIdentifier(claims["identity"])])
        draft = (
            builder(x509.Name([]), public, timedelta(minutes=10))
            .add_extension(key_usage(is_ca=False), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CODE_SIGNING]), critical=False)
            .add_extension(name, critical=True)
        )
        for claim, number in FULCIO_CLAIMS.items():
            draft = with_extension(draft, f"{FULCIO_ARC}.{number}", UTF8_STRING, claims[claim].encode())
        stamp = self._timestamp(self._issue(draft).tbs_certificate_bytes)
        leaf = self._issue(with_extension(draft, EMBEDDED_TIMESTAMPS, OCTET_STRING, sized(sized(stamp))))
        return [each.public_bytes(serialization.Encoding.PEM).decode() for each in (leaf, self._root)]

    def log(self, envelope: str, verifier: str) -> dict[str, Any]:
        """The entry for a DSSE envelope, with proof that it is the only leaf of a tree."""
        parts = json.loads(envelope)
        spec = {
            "envelopeHash": {"algorithm": "sha256", "value": sha256(envelope.encode()).hex()},
            "payloadHash": {"algorithm": "sha256", "value": sha256(base64.b64decode(parts["payload"])).hex()},
            "signatures": [{"signature": parts["signatures"][0]["sig"], "verifier": verifier}],
        }
        body = canonical({"apiVersion": "0.0.1", "kind": "dsse", "spec": spec})
        leaf = sha256(b"\0" + body)
        entry = {"body": b64(body), "integratedTime": int(time.time()), "logID": self._log.id.hex(), "logIndex": 0}
        note = f"127.0.0.1 - 1\n1\n{b64(leaf)}\n"
        checkpoint = f"{note}\n\N{EM DASH} 127.0.0.1 {b64(self._log.id[:4] + self._log.sign(note.encode()))}\n"
        proof = {"logIndex": 0, "treeSize": 1, "hashes": [], "rootHash": leaf.hex(), "checkpoint": checkpoint}
        verification = {"signedEntryTimestamp": b64(self._log.sign(canonical(entry))), "inclusionProof": proof}
        return {leaf.hex(): {**entry, "verification": verification}}

    def _issue(self, draft: x509.CertificateBuilder) -> x509.Certificate:
        return draft.sign(self._ca.private, hashes.SHA256())

    def _timestamp(self, precertificate: bytes) -> bytes:
        """A signed certificate timestamp, as in section 3.2 of RFC 6962."""
        version, purpose, is_precertificate, no_extensions, sha256_ecdsa = b"\0", b"\0", b"\0\1", b"\0\0", b"\4\3"
        now = struct.pack(">Q", int(time.time() * 1000))
        signed = version + purpose + now + is_precertificate + self._ca.id + sized(precertificate, 3) + no_extensions
        signature = sized(self._certificate_log.sign(signed))
        return version + self._certificate_log.id + now + no_extensions + sha256_ecdsa + signature


def builder(subject: x509.Name, key: ec.EllipticCurvePublicKey, life: timedelta) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(NAME, subject, key, x509.random_serial_number(), now - life, now + life)


def key_usage(*, is_ca: bool) -> x509.KeyUsage:
    unused = "content_commitment key_encipherment data_encipherment key_agreement encipher_only decipher_only"
    return x509.KeyUsage(
        digital_signature=not is_ca, key_cert_sign=is_ca, crl_sign=is_ca, **dict.fromkeys(unused.split(), False)
    )


def with_extension(draft: x509.CertificateBuilder, oid: str, tag: int, value: bytes) -> x509.CertificateBuilder:
    der = bytes([tag]) + (b"" if len(value) < 128 else b"\x81") + sized(value, 1)
    return draft.add_extension(x509.UnrecognizedExtension(x509.ObjectIdentifier(oid), der), critical=False)


def sized(data: bytes, width: int = 2) -> bytes:
    return len(data).to_bytes(width) + data


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()
