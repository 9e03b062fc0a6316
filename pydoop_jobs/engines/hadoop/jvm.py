"""Options for our JVMs, which only move bytes."""

import re

# The serial collector, but only where no other is named: naming two would stop the JVM from starting.
# The stock reserves for classes and code are over a gigabyte, which YARN's virtual memory check counts.
_LEAN = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+NeverActAsServerClassMachine -XX:-UsePerfData"
    " -XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m"
)
# Starts soonest, but only the optimising compiler uses the processor's AES instructions.
LIGHT = f"{_LEAN} -XX:TieredStopAtLevel=1"
OPTIMISING = f"{_LEAN} -XX:TieredStopAtLevel=4"
# HDFS's checksum loop repays that compiler too, if nothing else is given to it.
HOT_LOOPS_ONLY = (
    f"{OPTIMISING} -XX:Tier4InvocationThreshold=60000 -XX:Tier4MinInvocationThreshold=10000"
    " -XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=600000"
)


def heap_mb(options: str) -> int | None:
    """The last that they name counts."""
    if not (found := re.findall(r"(?<!\S)-Xmx(\d+)([kmg]?)(?!\S)", options, re.I)):
        return None
    number, unit = found[-1]
    return int(number) << 10 * " kmg".index(unit.lower() or " ") >> 20


def with_heap(inherited: str, ours: str, heap_mb: int) -> str:
    others = re.sub(r"(?<!\S)-(Xm[xsn]|XX:(Max)?NewSize=)\S+", "", inherited).strip()
    return f"{others} {ours} -Xms{heap_mb}m -Xmx{heap_mb}m".strip()
