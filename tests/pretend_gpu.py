"""A pytest plugin that puts models on a pretend device: pytest -p pretend_gpu tests/neural

Its tensors hold real values on the CPU and, like CUDA's, refuse to mix with the CPU's or to become arrays.
Registering it changes torch for the whole process, and an exception in a backward pass then aborts that.
"""

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from longstory.neural import device


class Backend:
    """What torch asks of a device's module."""

    is_available = is_initialized = staticmethod(lambda: True)
    _is_in_bad_fork = staticmethod(lambda: False)
    current_device = staticmethod(lambda: 0)
    device_count = staticmethod(lambda: 1)
    manual_seed_all = staticmethod(lambda seed: None)
    get_amp_supported_dtype = staticmethod(lambda: [torch.bfloat16])


_setup_privateuseone_for_python_backend("pretend", Backend())
PRETEND, aten = torch.device("pretend", 0), torch.ops.aten
device.choose_device = lambda: PRETEND


class Pretend(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    @torch.inference_mode(False)  # or a view of a weight would be refused
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, **layout, device=PRETEND)
        tensor.held = values
        return tensor

    def __repr__(self):
        return f"Pretend({self.held})"

    def tolist(self):
        return self.held.tolist()

    def untyped_storage(self):
        return self.held.untyped_storage()

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return run(op, *args, **kwargs or {})


def on_cpu(value):
    return torch.device("cpu") if isinstance(value, torch.device) else getattr(value, "held", value)


def run(op, *args, **kwargs):
    leaves = tree_leaves((args, kwargs))
    given = [each for each in leaves if isinstance(each, torch.Tensor)]
    # CUDA takes from the CPU single numbers, indices and what it is to copy.
    operands = (
        given if op.overloadpacket not in (aten.index, aten.index_put, aten.index_put_) else [args[0], *args[2:3]]
    )
    if op is not aten.copy_.default and any(type(each) is not Pretend and each.ndim for each in operands):
        raise RuntimeError(f"{op} was given tensors on two devices, pretend and cpu")
    leaving = any(isinstance(each, torch.device) and each.type == "cpu" for each in leaves)
    inner_args, inner_kwargs = tree_map(on_cpu, (args, kwargs))
    result = op(*inner_args, **inner_kwargs)
    same = {id(on_cpu(each)): each for each in given}

    def wrapped(each):
        if not isinstance(each, torch.Tensor) or leaving:
            return each
        if id(each) not in same:
            return Pretend(each)
        outer = same[id(each)]
        if (outer.shape, outer.stride()) != (each.shape, each.stride()):  # by resize_ or set_
            outer.data = Pretend(each)
        return outer

    return tree_map(wrapped, result)


library = torch.library.Library("aten", "IMPL")
for maker in (aten.empty.memory_format, aten.empty_strided.default):
    library.impl(maker, lambda *args, op=maker, **kwargs: run(op, *args, **kwargs), "PrivateUse1")
library.impl(aten._copy_from.default, lambda source, to, *_: run(aten.copy_.default, to, source), "PrivateUse1")
autocast = torch.library.Library("_", "IMPL")
autocast.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")  # it casts nothing
