"""Says in one line why hdfs-native failed. Its errors are Rust's debug forms, round Java's stack traces."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydoop_jobs.errors import InputError, JobError

_ONLY_HADOOP = "; --engine hadoop can"
# The first pattern that the library's error starts with decides. An InputError is not worth a retry.
_MEANINGS = (
    (
        r"OperationFailed.*encryption zone|NotImplementedError.*(File encryption|encryption zone)"
        r"|RPCError.*moved (into|from) (an )?encryption zone",
        InputError,
        f"the local engine cannot read or write in this encryption zone{_ONLY_HADOOP}",
    ),
    (r"OperationFailed.*KMS", JobError, "the local engine cannot get its key ({}); try --engine hadoop"),
    (
        r"UnsupportedErasureCodingPolicy",
        InputError,
        f"the local engine cannot read or write with this erasure coding ({{}}){_ONLY_HADOOP}",
    ),
    (r"NotImplementedError", InputError, f"the local engine cannot handle {{}}{_ONLY_HADOOP}"),
    (r"RPCError.*Unresolved(Path|Link)", InputError, f"the local engine cannot follow links{_ONLY_HADOOP}"),
    (
        r"SASLError|GSSAPIError|NoSASL|FatalRPCError.*(Sasl|Token|AccessControl)",
        InputError,
        "cannot sign in to HDFS ({}). Get a ticket with kinit; if you have one, use --engine hadoop",
    ),
    (r"RPCError.*AccessControlException|PermissionError", InputError, "{}"),
    (
        r"InvalidArgument.*No NameNode hosts",
        InputError,
        "it has no port, and is no name service that the local engine finds in hdfs-site.xml; "
        "give the port, or use --engine hadoop",
    ),
    (
        r"InvalidArgument.*(fs\.defaultFS|must contain a host|`hdfs` and `viewfs`)",
        InputError,
        "it names no NameNode, nor does fs.defaultFS in core-site.xml; give hdfs://HOST:PORT/",
    ),
    (
        r"InvalidArgument.*viewfs",
        InputError,
        f"the local engine cannot use this mount table ({{}}){_ONLY_HADOOP}",
    ),
    (
        r"XmlParseError",
        InputError,
        "the local engine cannot read Hadoop's configuration ({}); try --engine hadoop",
    ),
    (r"UrlParseError", InputError, "it is not an address like hdfs://HOST:PORT/ ({})"),
    (
        r"ChecksumError|BlocksNotFound|DataTransferError.*All DataNodes failed",
        JobError,
        "no DataNode gave one of its blocks: they are out of reach, or it is damaged; see hdfs fsck",
    ),
    (r"DataTransferError|ErasureCodingError", JobError, "the DataNodes failed: {}"),
    (r"OSError", JobError, "the connection to HDFS failed: {}"),
    (
        r"PanicException|InternalError",
        JobError,
        "the local engine's HDFS client failed ({}); try --engine hadoop",
    ),
)
_WRAPPED = re.compile(r'\w+\((?:.*?, )??"(?:[\w.$]+", ")?(?P<words>(?:[^"\\]|\\.)*)"|\w+\((?P<name>.*)\)$')
_ESCAPES = {"n": "\n", "t": "\t", "r": " "}


@contextmanager
def errors_of(path: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # no module exports it
        if not (is_panic or isinstance(error, RuntimeError | OSError | ValueError)):
            raise
        raise _explained(path, error) from None


def _explained(path: str, error: BaseException) -> JobError:
    text = str(error) if type(error) is RuntimeError else f"{type(error).__name__} {error}"
    heading = re.split(r"\n\tat |\\n\\tat ", text)[0]
    kind, meaning = next(
        ((kind, meaning) for pattern, kind, meaning in _MEANINGS if re.match(pattern, heading)),
        (JobError, "{}"),
    )
    return kind(f"{path}: {meaning.format(_words_in(str(error)))}")


def _words_in(text: str) -> str:
    if wrapped := _WRAPPED.match(text):
        words = wrapped["words"] or wrapped["name"] or text
        text = re.sub(r"\\([^u])", lambda escape: _ESCAPES.get(escape[1], escape[1]), words)
    return " ".join(re.sub(r" \(os error \d+\)", "", text.split("\n\tat ")[0]).split())


def still_open(path: str) -> InputError:
    return InputError(
        f"{path}: it is open for writing, and the local engine cannot read its last block{_ONLY_HADOOP}"
    )


def wrong_parity(folder: str) -> InputError:
    return InputError(f"{folder}: the local engine cannot write with XOR erasure coding{_ONLY_HADOOP}")
