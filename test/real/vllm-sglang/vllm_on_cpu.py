"""`vllm` from the makers' CUDA wheel, on a CPU. Usage: python vllm_on_cpu.py serve MODEL ...

The wheel lacks the compiled CPU kernels (vllm._C_AVX2) and triton-cpu. This supplies the few that plain decoding needs
in PyTorch, and selects vLLM's own no-Triton CPU model runner. There are no request seeds, logit bias, sliding windows
or speculative decoding. Spawned processes import this file again, so they get it too.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from vllm.platforms.interface import CpuArchEnum, Platform

# vLLM offers its no-Triton runner to every CPU but x86.
Platform.get_cpu_architecture = classmethod(lambda cls: CpuArchEnum.OTHER)

Kernel = Callable[..., Tensor | None]


def kernel(function: Kernel) -> Kernel:
    setattr(torch.ops._C, function.__name__, function)
    return function


def spans(slots: Tensor, starts: Tensor) -> list[tuple[int, int, int, int]]:
    edges = starts.tolist()
    return [(row, slot, edges[row], edges[row + 1]) for row, slot in enumerate(slots.tolist())]


@kernel
def init_cpu_memory_env(nodes: list[int]) -> None:
    pass


@kernel
def get_scheduler_metadata(*args: object) -> None:
    return None


@kernel
def gather_block_table_cpu(table: Tensor, out: Tensor, slots: Tensor, num_blocks: Tensor, padded: int) -> None:
    for row, slot in enumerate(slots.tolist()):
        out[row, : num_blocks[slot]] = table[slot, : num_blocks[slot]]


@kernel
def compute_slot_mapping_cpu(
    table: Tensor, out: Tensor, slots: Tensor, starts: Tensor, positions: Tensor, size: int, enabled: bool, pad: int
) -> None:
    out.fill_(pad)
    for _, slot, a, b in spans(slots, starts) if enabled else []:
        out[a:b] = table[slot, positions[a:b] // size].long() * size + positions[a:b] % size


@kernel
def compute_slot_mapping_kernel_impl(starts: Tensor, positions: Tensor, table: Tensor, out: Tensor, size: int) -> None:
    compute_slot_mapping_cpu(table, out, torch.arange(len(starts) - 1), starts, positions, size, True, -1)


@kernel
def prepare_prefill_inputs_cpu(
    ids: Tensor, upcoming: Tensor, slots: Tensor, starts: Tensor, tokens: Tensor, prefill_len: Tensor, computed: Tensor
) -> None:
    for _, slot, a, b in spans(slots, starts):
        done = int(computed[slot])
        if done < prefill_len[slot]:
            ids[a:b] = tokens[slot, done : done + b - a]
            upcoming[..., slot] = tokens[slot, done + b - a] if done + b - a < prefill_len[slot] else 0


@kernel
def prepare_pos_seq_lens_cpu(
    slots: Tensor, starts: Tensor, computed: Tensor, positions: Tensor, seq_lens: Tensor
) -> None:
    seq_lens.zero_()
    for row, slot, a, b in spans(slots, starts):
        done = int(computed[slot])
        seq_lens[row] = done + b - a
        positions[a:b] = torch.arange(done, done + b - a)


@kernel
def combine_sampled_and_draft_tokens_cpu(
    ids: Tensor,
    slots: Tensor,
    last: Tensor,
    starts: Tensor,
    seq_lens: Tensor,
    prefill_len: Tensor,
    drafts: Tensor,
    cu: Tensor,
    num_logits: int,
    new: int,
) -> Tensor:
    assert num_logits == len(slots), "no speculative decoding"
    for row, slot, _, b in spans(slots, starts):
        if seq_lens[row] > prefill_len[slot]:
            ids[b - 1] = int(last[slot])
    return starts[1 : len(slots) + 1].long() - 1


@kernel
def post_update_cpu(
    slots: Tensor,
    computed: Tensor,
    last: Tensor,
    counts: Tensor | None,
    sampled: Tensor,
    num_sampled: Tensor,
    rejected: Tensor,
    starts: Tensor | None,
    tokens: Tensor,
    total: Tensor,
) -> None:
    for row, slot in enumerate(slots.tolist()):
        if slot < 0:
            continue
        for token in sampled[row, : num_sampled[row]].tolist():
            last[slot] = tokens[slot, int(total[slot])] = token
            total[slot] += 1
            if counts is not None:
                counts[slot, token] += 1
        computed[slot] += (0 if starts is None else starts[row + 1] - starts[row]) - rejected[row]


@kernel
def gumbel_sample_cpu(
    logits: Tensor,
    slots: Tensor,
    temperature: Tensor,
    seeds: Tensor,
    positions: Tensor,
    apply_temperature: bool,
    drafting: bool,
    fp64: bool,
) -> Tensor:
    """Ignores a request's seed."""
    t = temperature[slots][:, None]
    scaled = logits / t.clamp_min(1e-6) if apply_temperature else logits
    return torch.where(t == 0, logits, scaled - torch.empty_like(logits).exponential_().log()).argmax(-1)


@kernel
def cpu_attn_reshape_and_cache(
    key: Tensor, value: Tensor, keys: Tensor, values: Tensor, slots: Tensor, *rest: object
) -> None:
    real = (slots[: len(key)] >= 0).nonzero()[:, 0]
    block, offset = slots[real] // keys.shape[2], slots[real] % keys.shape[2]
    keys[block, :, offset], values[block, :, offset] = key[real], value[real]


@kernel
def cpu_attention_with_kv_cache(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    out: Tensor,
    starts: Tensor,
    seq_lens: Tensor,
    scale: float,
    causal: bool,
    alibi: Tensor | None,
    window: int,
    table: Tensor,
    cap: float,
    *rest: object,
) -> None:
    assert alibi is None and window == -1 and not cap, "plain attention only"
    for row, length, a, b in spans(seq_lens[: len(starts) - 1], starts):
        blocks = table[row, : -(-length // keys.shape[2])].long()
        k, v = (cache[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length] for cache in (keys, values))
        mask = torch.ones(b - a, length, dtype=torch.bool).tril(length - (b - a)) if causal else None
        q = query[a:b].transpose(0, 1)[None]
        out[a:b] = F.scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True)[0].transpose(0, 1)


if __name__ == "__main__":
    from vllm.entrypoints.cli.main import main

    main()
