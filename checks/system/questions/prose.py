"""Tells what a person wrote from what a program printed."""

import re

LONGEST = 20_000  # characters that are read; people describe a problem before they paste its log
LONGEST_MESSAGE = 4000  # a longer text is a log, with at most a few words above it
_LINES_ABOVE_A_LOG = 5
# A time, a level or a name from source code shows that a program wrote the line.
_FROM_A_PROGRAM = (
    r"\d\d:\d\d:\d\d|^\W*(INFO|DEBUG|TRACE|WARN\w*|ERROR)\b|^\W*[\[{]|(Warning|Error):|^\w+_\w+:"
    r"|\blevel=\w|^\S+: (fatal error|error|warning): |: undefined reference to "
)
_FROM_A_PERSON = r"(?<![\w/-])(I|i|[Mm]y|[Ww]e)(?=[ '’][a-z])"

GPU = r"\b(i?gpus?\b|cuda(?!_)|(graphics?|video) ?card|rocm|xpu|nvidia|radeon|geforce|[rg]tx|sycl)"
NOT = (
    r"(\b(not|no|never|cannot|cant|unable|without|stop(s|ped)|fail(s|ed)?|no longer)\b|n['’]?t\b"
    r"|\bun(?=avail))"
)
_SEES = (
    r"\b(see|seen|detect|find|found|recogni[sz]|list|avail|visible|show|us(e|ing)|utili[sz]"
    r"|access|offload|accelerat|pick|get)"
)
_NEAR = r"(?:(?![.?!] ).){0,40}"  # in the same sentence
ON_THE_CPU = (
    r"\b(on|uses?|using|to|with|only|installs?|is) (only )?(the |my )?(cpu|processor)\b(?! \w+ing)"
    r"|instead of (the )?[cg]pu|Applied providers: \['CPU"
    r"|\bcpu.only\b|\bgpu (usage|util\w+|load).{0,20}\b0 ?%|\b0 ?% gpu"
    r"|\bgpu (is |stays |remains |sits )?(idle|at 0)|\bcpu (is )?(\w+ )?(at|maxed) (100|full|out)"
)
UNSEEN = (
    rf"{NOT}{_NEAR}{_SEES}{_NEAR}{GPU}|{GPU}{_NEAR}{NOT}.{{0,20}}{_SEES}"
    rf"|{NOT} (\w+ )?(work|run|load)\w* ((on|with|in) )?(the |my )?{GPU}"
    rf"|{GPU} (is |does ?|has )?{NOT} work"
    r"|(?<!xpu\.is_)available\w*(\(\))?\W*(\w+ ){0,2}\W*false|\bno (gpus?|cuda)\b"
    rf"|({GPU}|\barc\b).*\bbut not (in|inside|from)\b|\[PhysicalDevice\([^()]*'CPU'\)\]"
)
NO_GPU = f"{UNSEEN}|{ON_THE_CPU}"


def prose_in(text: str) -> list[str]:
    """In a long text, only the first person tells a person's lines from those of a log."""
    lines = [line for line in text[:LONGEST].splitlines() if line.strip()]
    own = [line for line in lines if not re.search(_FROM_A_PROGRAM, line)]
    personal = [line for line in own if re.search(_FROM_A_PERSON, line)]
    if len(text) > LONGEST_MESSAGE:
        return [line for line in lines[:_LINES_ABOVE_A_LOG] if line in personal]
    # People say what is wrong first, and paste the details after it.
    return own if personal or own[:1] == lines[:1] else []
