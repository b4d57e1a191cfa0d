"""Every name that only advises a compiler, that packages merely import, or that jtorch leaves out.

Keys are module paths below `torch`. A module that jtorch really has gains the names listed for it.
"""

import enum
import operator
import typing
from typing import Any

from jtorch._alias import absent
from jtorch._alias.shims import (
    Alias,
    NullContext,
    annotate,
    each,
    found_in,
    matches_type,
    never,
    nothing,
    unchanged,
    unsupported,
    zero,
)
from jtorch.serialization._locations import Locator
from jtorch.serialization._names import ALIASES, COMPILED_MODULES
from jtorch.serialization._rebuild import BUILDERS, DEVICE_BUILDERS, DeviceTensorBuilder

Table = dict[str, dict[str, Any]]

# Code always runs as ordinary Python here, so these pass through, with or without the alias.
COMPILER_HINTS: Table = {
    "": {
        **{kind.__name__: kind for kind in (absent.SymBool, absent.SymFloat, absent.SymInt)},
        "sym_float": float,
        "sym_int": int,
        "sym_ite": lambda condition, if_true, if_false: if_true if condition else if_false,
        "sym_max": max,
        "sym_min": min,
        "sym_not": Alias("operator:not_"),
        "sym_sum": sum,
    },
    "_dynamo": {
        **each("allow_in_graph assume_constant_result disallow_in_graph", unchanged),
        **each("graph_break reset", nothing),
        **each("mark_dynamic maybe_mark_dynamic", Alias("jtorch.compiler:mark_dynamic")),
        **each("mark_static mark_static_address", nothing),
        "OptimizedModule": Alias("jtorch.compiler:OptimizedModule"),
        "disable": Alias("jtorch.compiler:disable"),
        "is_compiling": Alias("jtorch.compiler:is_compiling"),
    },
    "_dynamo.config": {
        **each("cache_size_limit recompile_limit", 8),
        **each("accumulated_cache_size_limit accumulated_recompile_limit", 256),
        **each("capture_scalar_outputs suppress_errors verbose", False),
        "patch": NullContext,
    },
    "_dynamo.eval_frame": {"OptimizedModule": Alias("jtorch.compiler:OptimizedModule")},
    "_guards": {"active_fake_mode": nothing, "detect_fake_mode": nothing},
    "_inductor": {"cudagraph_mark_step_begin": nothing},
    "_inductor.config": {"patch": NullContext},
    "_inductor.config.triton": {},
    "compiler": {
        **each("allow_in_graph assume_constant_result nested_compile_region", unchanged),
        **each("cudagraph_mark_step_begin reset", nothing),
        **each("is_dynamo_compiling is_exporting", never),
        "set_stance": NullContext,
    },
    "distributed.elastic.multiprocessing.errors": {"record": unchanged},
    "jit": {
        **each("export freeze ignore interface optimize_for_inference trace unused", unchanged),
        **each("script script_if_tracing script_method trace_module", unchanged),
        **each("_overload _overload_method _script_if_tracing", unchanged),
        **each("is_scripting is_tracing", never),
        **each("enable_onednn_fusion set_fusion_strategy", nothing),
        **each("fuser optimized_execution strict_fusion", NullContext),
        **found_in("jtorch._alias.scripting", "Attribute fork wait"),
        "Final": typing.Final,
        "Future": Alias("jtorch.futures:Future"),
        "ScriptModule": Alias("jtorch._alias.scripting:ScriptModule"),
        "TracerWarning": Alias("jtorch._alias.scripting:TracerWarning"),
        "annotate": annotate,
        "isinstance": matches_type,
    },
    "jit.annotations": {
        **{name: getattr(typing, name) for name in ("Any", "Dict", "List", "Optional", "Tuple")},
        **each("BroadcastingList1 BroadcastingList2 BroadcastingList3", list),
    },
}

_CHECKPOINT = "jtorch.distributed.checkpoint"
_FSDP1 = unsupported(
    "BackwardPrefetch CPUOffload FullyShardedDataParallel MixedPrecision ShardingStrategy"
) | found_in(
    "jtorch._alias.fsdp_settings",
    "FullOptimStateDictConfig FullStateDictConfig ShardedOptimStateDictConfig "
    "ShardedStateDictConfig StateDictType",
)

_OPT_STATE = {"OptState": enum.Enum("OptState", "READY UNSCALED STEPPED", start=0)}

# These exist only after `install_as_torch`, so that other packages can be imported.
IMPORT_ONLY: Table = {
    "": {
        **absent.DTYPES,
        **found_in("jtorch.serialization._storages", "QInt32Storage QInt8Storage QUInt8Storage"),
        **unsupported("QUInt2x4Storage QUInt4x2Storage"),
        **unsupported("DeviceObjType FloatType PyTorchFileReader ScriptFunction TensorType"),
        "StorageBase": Alias("jtorch:UntypedStorage"),
        "Future": Alias("jtorch.futures:Future"),
        "ScriptModule": Alias("jtorch.jit:ScriptModule"),
        "torch": Alias("jtorch"),
        "_shape_as_tensor": Alias("jtorch._alias.internals:shape_as_tensor"),
        "_softmax_backward_data": Alias("jtorch._alias.internals:softmax_backward"),
    },
    "_C": {
        **each("_log_api_usage_once _get_tracing_state", nothing),
        **each("_is_tracing _jit_can_fuse_on_cpu _jit_can_fuse_on_gpu", never),
        "_is_any_autocast_enabled": Alias("jtorch._alias.internals:is_any_autocast_enabled"),
        **each("_jit_set_profiling_executor _jit_set_profiling_mode", nothing),
        **each("_jit_override_can_fuse_on_cpu _jit_override_can_fuse_on_gpu", nothing),
        **each("_jit_set_nvfuser_enabled _jit_set_texpr_fuser_enabled", nothing),
        **unsupported("Graph Value"),
        "DispatchKey": enum.Flag("DispatchKey", "AutocastCPU AutocastCUDA AutocastXPU"),
        "DispatchKeySet": lambda key: key,
        "DisableTorchFunction": Alias("jtorch.overrides:disable_torch_function"),
        "DisableTorchFunctionSubclass": Alias("jtorch.overrides:disable_subclasses"),
        "Generator": Alias("jtorch:Generator"),
        "StorageBase": Alias("jtorch:UntypedStorage"),
        "_TensorMeta": type,
        "_are_functorch_transforms_active": Alias("jtorch._alias.internals:are_transforms_active"),
        "_cuda_clearCublasWorkspaces": nothing,
        "_get_privateuse1_backend_name": lambda: "privateuseone",
        "_get_default_device": lambda: "cpu",
        "_is_alias_of": Alias("jtorch._alias.internals:share_storage"),
        "_is_torch_function_mode_enabled": Alias("jtorch._alias.internals:is_in_function_mode"),
        "_len_torch_dispatch_stack": zero,
        "is_grad_enabled": Alias("jtorch:is_grad_enabled"),
        "_cuda_isInBadFork": never,
        "_disabled_torch_function_impl": Alias("jtorch.overrides:ordinary"),
        "_get_accelerator": Alias("jtorch._alias.internals:accelerator"),
    },
    "_C._distributed_c10d": found_in("jtorch.distributed", "ProcessGroup ReduceOp Work"),
    "_C._distributed_rpc": unsupported("PyRRef"),
    "_C._functorch": {
        **found_in(
            "jtorch._alias.vmap_steps",
            "_add_batch_dim _remove_batch_dim maybe_current_level maybe_get_level",
        ),
        **unsupported("get_unwrapped"),
        "is_batchedtensor": Alias("jtorch._alias.internals:is_batched"),
        "is_functorch_wrapped_tensor": Alias("jtorch._tensor:is_placeholder"),
        "is_legacy_batchedtensor": never,
    },
    "_C._nn": {
        **found_in("jtorch.nn.functional", "gelu linear one_hot pad scaled_dot_product_attention"),
        "_parse_to": Alias("jtorch._alias.internals:parse_to"),
    },
    "_custom_ops": {},
    "_dynamo._trace_wrapped_higher_order_op": {"TransformGetItemToIndex": NullContext},
    "_dynamo.utils": {"is_compile_supported": never},
    "_functorch.vmap": {
        **found_in(
            "jtorch._alias.vmap_steps",
            "_add_batch_dim _broadcast_to_and_flatten _get_name _maybe_remove_batch_dim",
        ),
        "Tensor": Alias("jtorch:Tensor"),
        "tree_flatten": Alias("jtorch.utils._pytree:tree_flatten"),
        "tree_unflatten": Alias("jtorch.utils._pytree:tree_unflatten"),
    },
    "_higher_order_ops.associative_scan": unsupported("associative_scan"),
    "_jit_internal": {
        **each("_copy_to_script_wrapper export ignore unused", unchanged),
        "is_scripting": never,
    },
    "_ops": {
        **unsupported("HigherOrderOperator"),
        "_OpNamespace": Alias("jtorch.ops:_Namespace"),
        "OpOverload": Alias("jtorch.ops._operators:OpOverload"),
        "OpOverloadPacket": Alias("jtorch.ops._operators:OpOverloadPacket"),
        "ops": Alias("jtorch.ops"),
    },
    "_subclasses": unsupported("FakeTensor FakeTensorMode"),
    "_subclasses.fake_tensor": {**unsupported("FakeTensor FakeTensorMode"), "is_fake": never},
    "_tensor_str": {
        "PRINT_OPTS": Alias("jtorch._tensor.printing:_options"),
        "_add_suffixes": Alias("jtorch._tensor.printing:_with_remarks"),
        "_tensor_str": Alias("jtorch._tensor.printing:_elements"),
    },
    "_utils": {
        "ExceptionWrapper": Alias("jtorch._alias.internals:ExceptionWrapper"),
        "_element_size": operator.attrgetter("itemsize"),
        "_flatten_dense_tensors": Alias("jtorch._alias.internals:flatten_tensors"),
        "_get_available_device_type": Alias("jtorch._alias.internals:available_device_type"),
        "_get_device_index": Alias("jtorch._alias.internals:device_index"),
        "_get_device_module": Alias("jtorch._alias.internals:device_module"),
        "_unflatten_dense_tensors": Alias("jtorch._alias.internals:unflatten_tensors"),
    },
    "amp.grad_scaler": _OPT_STATE,
    **each(
        "ao.quantization quantization",
        unsupported("DeQuantStub FakeQuantizeBase ObserverBase QuantStub"),
    ),
    "autograd": {"_profiler_enabled": Alias("jtorch.profiler._recording:is_profiling")},
    "autograd.profiler": unsupported("emit_nvtx"),
    "autograd.profiler_util": found_in("jtorch.profiler._events", "EventList FunctionEvent"),
    "classes": {},
    "cuda": {**unsupported("CUDAGraph StreamContext graph"), "_lazy_call": operator.call},
    "cuda.amp.autocast_mode": found_in("jtorch.cuda.amp", "autocast custom_bwd custom_fwd"),
    "cuda.amp.common": {"amp_definitely_not_available": Alias("jtorch._alias.internals:lacks_gpu")},
    "cuda.amp.grad_scaler": {"GradScaler": Alias("jtorch.cuda.amp:GradScaler"), **_OPT_STATE},
    "cuda.comm": unsupported("broadcast broadcast_coalesced gather reduce_add scatter"),
    "distributed": unsupported("PrefixStore Store TCPStore"),
    "distributed._composable.fsdp": found_in(
        "jtorch.distributed.fsdp",
        "CPUOffloadPolicy FSDPModule MixedPrecisionPolicy OffloadPolicy fully_shard",
    ),
    "distributed._functional_collectives": unsupported("all_to_all_single_autograd wait_tensor"),
    "distributed._tensor": found_in(
        "jtorch.distributed.tensor", "DTensor DeviceMesh Replicate Shard distribute_tensor"
    ),
    **each(
        "distributed._tensor.experimental distributed.tensor.experimental",
        unsupported("context_parallel implicit_replication"),
    ),
    "distributed.algorithms._checkpoint.checkpoint_wrapper": unsupported("offload_wrapper"),
    "distributed.algorithms.ddp_comm_hooks.powerSGD_hook": unsupported(
        "PowerSGDState batched_powerSGD_hook powerSGD_hook"
    ),
    "distributed.autograd": {**unsupported("context"), "is_available": never},
    "distributed.checkpoint.api": found_in(_CHECKPOINT, "CheckpointException"),
    "distributed.checkpoint.filesystem": found_in(_CHECKPOINT, "FileSystemReader FileSystemWriter"),
    "distributed.checkpoint.state_dict_loader": found_in(_CHECKPOINT, "load"),
    "distributed.checkpoint.state_dict_saver": found_in(_CHECKPOINT, "async_save save"),
    "distributed.constants": {
        "default_pg_timeout": Alias("jtorch.distributed._groups:default_pg_timeout")
    },
    "distributed.distributed_c10d": {
        **found_in(
            "jtorch.distributed",
            "Backend GroupMember ProcessGroup ReduceOp Work all_gather all_reduce barrier "
            "broadcast get_backend get_global_rank get_rank get_world_size group "
            "init_process_group is_initialized is_xccl_available new_group",
        ),
        **unsupported("PrefixStore Store _new_process_group_helper _world rendezvous"),
        "_get_default_group": Alias("jtorch.distributed._groups:_world"),
        "default_pg_timeout": Alias("jtorch.distributed._groups:default_pg_timeout"),
    },
    "distributed.elastic.multiprocessing.api": {
        "SignalException": Alias("jtorch._alias.internals:LauncherError")
    },
    "distributed.elastic.multiprocessing.errors": {
        "ChildFailedError": Alias("jtorch._alias.internals:LauncherError")
    },
    "distributed.fsdp": _FSDP1,
    "distributed.fsdp.fully_sharded_data_parallel": _FSDP1,
    "distributed.fsdp.wrap": unsupported(
        "size_based_auto_wrap_policy transformer_auto_wrap_policy"
    ),
    "distributed.nn": unsupported("RemoteModule"),
    "distributed.optim": unsupported("DistributedOptimizer ZeroRedundancyOptimizer"),
    "distributed.rpc": {**unsupported("RRef"), "is_available": never},
    "distributed.tensor.placement_types": unsupported("_StridedShard"),
    "export": unsupported("Dim ExportedProgram"),
    "fx._pytree": {},
    "fx.experimental.symbolic_shapes": each(
        "guard_or_false guard_or_true guard_size_oblivious statically_known_true", bool
    ),
    "jit": {
        **unsupported("ScriptFunction _get_trace_graph"),
        "Error": Alias("jtorch._alias.scripting:Error"),
        "_fork": Alias("jtorch.jit:fork"),
        "_wait": Alias("jtorch.jit:wait"),
    },
    "nested": unsupported("as_nested_tensor nested_tensor"),
    "nn.functional": {
        **found_in(
            "jtorch.overrides",
            "handle_torch_function has_torch_function has_torch_function_unary "
            "has_torch_function_variadic",
        ),
        "Tensor": Alias("jtorch:Tensor"),
        "_canonical_mask": Alias("jtorch._alias.internals:additive_mask"),
        "_none_or_dtype": Alias("jtorch._alias.internals:dtype_if_any"),
    },
    **each("nn.modules nn.modules.batchnorm", {"SyncBatchNorm": Alias("jtorch.nn:SyncBatchNorm")}),
    "nn.parameter": {"_ParameterMeta": Alias("jtorch.nn.parameter:_ByFlag")},
    "nn.utils._named_member_accessor": {
        "swap_tensor": Alias("jtorch._alias.internals:swap_tensor")
    },
    "onnx": {"is_in_onnx_export": never, "register_custom_op_symbolic": nothing},
    "onnx.symbolic_helper": {"parse_args": unchanged},
    "onnx.symbolic_opset11": {},
    "optim.optimizer": {
        "_default_to_fused_or_foreach": lambda *args, **kwargs: (False, False),
        "_get_capturable_supported_devices": lambda supports_xla=True: ["cuda"],
        "_get_value": Alias("jtorch._alias.internals:number_in"),
        "_use_grad_for_differentiable": Alias("jtorch._alias.internals:step_without_grad"),
    },
    "profiler": {"kineto_available": never},
    "serialization": {"MAP_LOCATION": Any},
    "torch_version": {
        "TorchVersion": Alias("jtorch._alias.version:TorchVersion"),
        "__version__": Alias("jtorch._alias.version:VERSION"),
    },
    "utils._contextlib": {
        "_DecoratorContextManager": Alias("jtorch._core.contexts:DecoratorContextManager"),
        "context_decorator": Alias("jtorch._core.contexts:context_decorator"),
    },
    "utils._foreach_utils": {
        "_group_tensors_by_device_and_dtype": Alias("jtorch._alias.internals:group_tensors")
    },
    "utils._triton": each("has_triton has_triton_package", never),
    "utils.cpp_extension": {
        **unsupported("BuildExtension CUDAExtension CppExtension load load_inline"),
        **each("CUDA_HOME ROCM_HOME", None),
    },
    "utils.data": {
        **unsupported("IterDataPipe MapDataPipe"),
        "_DatasetKind": Alias("jtorch.utils.data.dataloader:_DatasetKind"),
    },
    "utils._python_dispatch": {
        **unsupported("TorchDispatchMode"),
        "_get_current_dispatch_mode": nothing,
        "_get_current_dispatch_mode_stack": list,
        "is_traceable_wrapper_subclass": never,
    },
}


def _pickled() -> Table:
    """Return the private names that PyTorch's plain pickles import."""
    entries = {
        **{name: builder for name, builder in BUILDERS.items() if ".return_types." not in name},
        **dict.fromkeys(DEVICE_BUILDERS, DeviceTensorBuilder(Locator(None))),
        **{name: Alias(target) for name, target in ALIASES.items()},
        "torch._utils.torch": Alias("jtorch"),  # PyTorch's memory formats are pickled through it.
    }
    table: Table = {module.partition(".")[2]: {} for module in COMPILED_MODULES}
    for full_name, entry in entries.items():
        path, _, name = full_name.partition(".")[2].rpartition(".")
        table.setdefault(path, {})[name] = entry
    return table


_PICKLED = _pickled()
EVERYTHING: Table = {
    path: COMPILER_HINTS.get(path, {}) | IMPORT_ONLY.get(path, {}) | _PICKLED.get(path, {})
    for path in sorted(COMPILER_HINTS | IMPORT_ONLY | _PICKLED)
}

# Why names are left out. Each reason covers the names listed, and everything below them.
_REASONS = {
    "there is no tracer. Use fx.symbolic_trace, or FlopCounterMode": "jit._get_trace_graph",
    "TorchScript archives hold code for PyTorch's interpreter. Save a state dict instead": (
        "jit.load jit.save"
    ),
    "ONNX export needs PyTorch's tracer. Save a state dict, and export it from PyTorch": "onnx",
    "there are no quantized kernels. Call dequantize(), and use bfloat16 to save memory": (
        "ao quantization nn.quantized nn.quantizable nn.qat nn.intrinsic backends.quantized "
        "quantize_per_tensor_dynamic QUInt2x4Storage QUInt4x2Storage "
        "fake_quantize_per_tensor_affine fake_quantize_per_channel_affine"
    ),
    "there are no graphs of ATen ops. jtorch.interop gives JAX functions to export": (
        "export fx.experimental package cond while_loop _export _higher_order_ops"
    ),
    "a model is split among ranks only by distributed.fsdp.fully_shard": (
        "distributed.fsdp distributed.tensor.parallel distributed.tensor.distribute_module "
        "distributed._composable distributed.pipelining"
    ),
    "write the hook with DistributedDataParallel.register_comm_hook": (
        "distributed.algorithms.ddp_comm_hooks"
    ),
    "there are no remote calls. Use the collectives": (
        "distributed.rpc distributed.autograd distributed.optim"
    ),
    "no tensor has a dtype this narrow": " ".join(absent.DTYPES),
    "PyTorch has deprecated them. Use a Dataset or an IterableDataset": (
        "utils.data.datapipes utils.data.IterDataPipe utils.data.MapDataPipe"
    ),
    "recurring work is fused with no capture. Call the code directly": (
        "cuda.CUDAGraph cuda.graph cuda.graphs cuda.make_graphed_callables"
    ),
    "there are no ragged or masked tensor types. Pad, and keep a mask": "nested masked jagged",
    "native extensions cannot be loaded. Write the op with JAX": "classes utils.cpp_extension",
    "it runs code from other repositories. Install the package, or use load_state_dict_from_url": (
        "hub.load hub.list hub.help"
    ),
    "the sparse layouts are COO, CSR and CSC": "sparse_bsr_tensor sparse_bsc_tensor",
    "there is no dispatcher below __torch_function__": "_subclasses utils._python_dispatch",
}


def reason_for(dotted: str) -> str | None:
    """Return why jtorch lacks a name, if that is deliberate."""
    for reason, names in _REASONS.items():
        if any(f"{dotted}.".startswith(f"{name}.") for name in names.split()):
            return reason
    return None
