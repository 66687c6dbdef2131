"""`sglang` from the makers' CUDA wheel, on a CPU. Usage: python sglang_on_cpu.py serve --model-path MODEL ...

SGLang imports its compiled CPU kernels (sgl_kernel) even where it falls back to PyTorch. This lets the imports through;
a kernel that is really called raises. Spawned processes import this file again, so they get it too.
"""

import importlib.machinery
import sys
import types
from collections.abc import Callable
from typing import NoReturn


class Absent(types.ModuleType):
    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def kernel(*args: object, **kwargs: object) -> NoReturn:
            raise NotImplementedError(f"{self.__name__}.{name}")

        return kernel


sys.modules["sgl_kernel"] = absent = Absent("sgl_kernel")
absent.__spec__ = importlib.machinery.ModuleSpec("sgl_kernel", None)

if __name__ == "__main__":
    from sglang.cli.main import main

    main()
