"""All that decides a choice of build."""

from gpudoctor.plugin import frozen

from ...base.facts import PythonEnv
from ...base.versions import Dotted
from ...frameworks.torch.facts import Torch
from ...solver.model import Target, Want


@frozen(kw_only=True)
class Setup:
    target: Target
    env: PythonEnv
    project_tool: str | None  # uv, poetry or pixi, when a project of theirs owns it
    torch: Torch
    torch_suits: bool  # it is installed, and is for this machine's GPUs and driver
    toolkit: Dotted | None  # the version of the nvcc that a build would use
    is_old_jetson: bool  # before JetPack 7, the builds for ARM servers do not run on one

    @property
    def installed_torch(self) -> Want | None:
        torch = self.torch
        if torch.version is None:
            return None
        label = torch.version.partition("+")[2]
        if not label.startswith(("cu", "rocm", "xpu", "cpu")):
            label = f"cu{torch.cuda.packed}" if torch.cuda else torch.flavour or ""
        return Want(
            family="torch", specifier=f"=={torch.release}", variants=(label,), is_resolved=True
        )
