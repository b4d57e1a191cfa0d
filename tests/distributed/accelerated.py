"""Trains a small Llama with accelerate's FSDP2, saves, resumes and compares with one process."""

import copy
import sys

import torch
from accelerate import Accelerator
from transformers import LlamaConfig, LlamaForCausalLM

folder, tolerance = sys.argv[1], float(sys.argv[2])
accelerator = Accelerator(gradient_accumulation_steps=2)
assert accelerator.is_fsdp2
torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 27, "num_attention_heads": 2, "vocab_size": 33}
plain = LlamaForCausalLM(
    LlamaConfig(**sizes, num_hidden_layers=2, tie_word_embeddings=True, use_cache=False)
)
batches = torch.randint(33, (8, 4, 6))
model = copy.deepcopy(plain)
model, optimizer = accelerator.prepare(model, torch.optim.AdamW(model.parameters(), 1e-2, eps=1e-2))


def train(batches):
    for batch in batches:
        tokens = batch.chunk(accelerator.num_processes)[accelerator.process_index]
        tokens = tokens.to(accelerator.device)
        with accelerator.accumulate(model):
            accelerator.backward(model(tokens, labels=tokens).loss)
            if accelerator.sync_gradients:
                accelerator.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
            optimizer.zero_grad()


train(batches[:4])
accelerator.save_state(folder)
train(batches[:2])
accelerator.load_state(folder)
train(batches[4:])
found = accelerator.get_state_dict(model)
if accelerator.is_main_process:
    reference = torch.optim.AdamW(plain.parameters(), 1e-2, eps=1e-2)
    for tokens in batches.view(4, 8, 6):
        reference.zero_grad()
        plain(tokens, labels=tokens).loss.backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        reference.step()
    torch.testing.assert_close(found, dict(plain.state_dict()), rtol=0, atol=tolerance)
    print("equals one process")
accelerator.end_training()
