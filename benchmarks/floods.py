"""`explain` on large logs, beside ripgrep with the same anchors."""

import random
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from gpudoctor.rules.catalog import load_catalog

from .timing import DOCTOR, Command, compare, once, show

OPERATIONS = ["mul_mat", "add", "rope", "rms_norm", "soft_max", "cpy", "mul", "get_rows"]
FOLDERS = [*OPERATIONS, *sorted(sys.stdlib_module_names), "torch", "cudnn", "hip", "kernel"]
ERROR = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
EXPLAIN = [DOCTOR, "explain", "--no-host"]


def sycl(rng: random.Random) -> str:
    """Lines like those of llama.cpp with GGML_SYCL_DEBUG on."""
    tensors = "\t".join(
        f"{role}='attn_norm-{rng.randrange(32)}':type=f32;ne=[4096, {rng.randrange(512)}, 1, 1];"
        f"nb=[4, 16384, {rng.randrange(99999)}, 16384]"
        for role in ("dst", "src0", "src1")
    )
    call = f"[SYCL][OP] call ggml_sycl_{rng.choice(OPERATIONS)}"
    return f"{call}: {tensors}\n{call} done\n"


def server(rng: random.Random) -> str:
    """Coloured and prefixed, like vLLM's."""
    return (
        f"\x1b[1;36m(APIServer pid={rng.randrange(999)})\x1b[0;0m INFO 03-01 10:00:00 Engine 000: "
        f"Avg prompt throughput: {rng.randrange(999)}.0 tokens/s, GPU KV cache usage: 3.1%\n"
    )


def hip(rng: random.Random) -> str:
    """Like AMD_LOG_LEVEL=3, whose words are those of many patterns."""
    call = rng.choice(["hipGetDevice", "hipLaunchKernel", "hipMemcpyAsync", "hipGetLastError"])
    start = f":3:hip_device_runtime.cpp :{rng.randrange(999)} : {rng.randrange(10**9)} us: [pid:12]"
    return f"{start} {call} ( stream:<null> )\n{start} {call}: Returned hipSuccess :\n"


def build(rng: random.Random) -> str:
    """A verbose CUDA build in Docker: no two lines are alike, and all speak of CUDA."""
    source = "/".join(rng.sample(FOLDERS, 4))
    return (
        f"#12 {rng.randrange(9999)}.5 /usr/local/cuda/bin/nvcc -DUSE_CUDA -O3 "
        f"-gencode arch=compute_80,code=sm_80 -c /src/{source}.cu -o {source}.cu.o\n"
        f"#12 1.5 /src/{source}.h:{rng.randrange(999)}:5: warning: unused variable 'x'\n"
    )


def crash_loop(rng: random.Random) -> str:
    """A container that restarts for ever, with the same traceback."""
    start = f"2026-03-01T10:{rng.randrange(60):02}:{rng.randrange(60):02}.{rng.randrange(999)}Z"
    frames = (
        f'{start}   File "/venv/torch/{name}.py", line {len(name)}, in forward\n'
        f"{start}     return self.{name}(x.cuda())\n"
        for name in OPERATIONS
    )
    return f"{start} Traceback (most recent call last):\n{''.join(frames)}{start} {ERROR}"


def training(rng: random.Random) -> str:
    return (
        f"2026-03-01 10:00:{rng.randrange(60):02} INFO step {rng.randrange(99999)} "
        f"loss={rng.random():.4f} lr=3e-4 throughput {rng.randrange(9999)} samples/s\n"
    )


def with_errors(lines: Callable[[random.Random], str]) -> Callable[[random.Random], str]:
    """One line in a hundred is one of 20 of the catalog's examples."""
    rules = (rule for rule in load_catalog().rules.values() if rule.severity == "error")
    errors = random.Random(3).sample([text for rule in rules for text in rule.examples], 20)
    return lambda rng: f"{rng.choice(errors)}\n" if rng.random() < 0.01 else lines(rng)


def write_log(path: Path, lines: Callable[[random.Random], str], gigabytes: float) -> None:
    rng = random.Random(1)
    block = "".join(lines(rng) for _ in range(20_000)).encode()
    with path.open("wb") as log:
        while log.tell() < gigabytes * 10**9:
            log.write(block)
        log.write(ERROR.encode())


def ripgrep(anchors: list[str], listing: Path, log: Path) -> Command:
    listing.write_text("\n".join(anchors), encoding="utf-8")
    return ["rg", "-c", "-i", "-F", "-f", listing, log]


def logs(folder: Path, options: Namespace) -> None:
    log, size = folder / "log", options.gigabytes
    write_log(log, sycl, size)
    anchors = sorted({anchor for found in load_catalog().anchors.values() for anchor in found})
    # ripgrep leaves a line at its first anchor, and each line of this log starts with one.
    with log.open(encoding="utf-8") as text:
        start = text.read(1 << 16).lower()
    rare = [anchor for anchor in anchors if anchor not in start]
    yardstick = ripgrep(anchors, folder / "all", log)
    commands = {
        f"gpudoctor explain, {size:g} GB": [*EXPLAIN, log],
        f"rg -c -i -F -f, {len(anchors)} anchors": yardstick,
        f"rg without the {len(anchors) - len(rare)} that fill the log": ripgrep(
            rare, folder / "rare", log
        ),
    }
    compare(commands, rounds=5)
    with subprocess.Popen(["cat", *[log] * 5], stdout=subprocess.PIPE) as pipe:
        show(f"{5 * size:g} GB from a pipe", once([*EXPLAIN, "-"], stdin=pipe.stdout))

    others = {"colours and prefixes": server, "HIP's trace": hip, "a varied build log": build}
    for name, lines in others.items():
        write_log(log, lines, size / 10)
        compare({f"{name}, {size / 10:g} GB": [*EXPLAIN, log], "rg": yardstick}, rounds=3)
    quiet = folder / "quiet"
    write_log(quiet, training, size / 100)
    write_log(log, with_errors(training), size / 100)
    compare(
        {f"20 errors, {size / 100:g} GB": [*EXPLAIN, log], "quiet": [*EXPLAIN, quiet]}, rounds=3
    )
    write_log(log, with_errors(training), size / 10)
    show(f"20 errors, {size / 10:g} GB", once([*EXPLAIN, log]))
    write_log(log, crash_loop, size / 20)
    show(f"a crash loop, {size / 20:g} GB", once([*EXPLAIN, log]))
    write_log(log, lambda rng: sycl(rng).replace("\n", " "), size / 10)
    show(f"one line of {size / 10:g} GB", once([*EXPLAIN, log]))
    for part in (size / 50, size / 12.5):
        write_log(log, lambda rng: f"worker {rng.randrange(10**9)}: {ERROR}", part)
        show(f"every line matches, {part:g} GB", once([*EXPLAIN, log]))
