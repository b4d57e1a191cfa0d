"""Time published transformers models beside PyTorch. Needs the packages of tests/third_party."""

import itertools
import random

import harness

GPT2, MINILM = "distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2"
LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_TOKENS = 32


def transformers_on(torch):
    if torch.__name__ == "jtorch":
        torch.install_as_torch()
    import transformers

    transformers.logging.disable_progress_bar()
    return transformers


def sentences():
    """Return the English sentences of Python's own help topics, in a fixed random order."""
    from pydoc_data.topics import topics

    parts = " ".join(" ".join(topics.values()).split()).split(". ")
    prose = sorted({part for part in parts if part.replace(" ", "").replace(",", "").isalpha()})
    random.Random(0).shuffle(prose)
    return prose


def generation(torch, lengths, warmup, name=GPT2, count=NEW_TOKENS):
    transformers = transformers_on(torch)
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    text = " ".join(sentences()[:20])
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids

    def generate():
        prompt = tokens[:, : next(lengths)]
        options = {"max_new_tokens": count, "min_new_tokens": count, "pad_token_id": 0}
        return model.generate(prompt, attention_mask=torch.ones_like(prompt), **options).tolist()

    return harness.seconds(generate, warmup=warmup)


def encoding(torch):
    transformers = transformers_on(torch)
    model = transformers.AutoModel.from_pretrained(MINILM)
    tokenizer, texts = transformers.AutoTokenizer.from_pretrained(MINILM), iter(sentences())

    def encode():
        for _ in range(6):
            batch = tokenizer([*itertools.islice(texts, 8)], padding=True, return_tensors="pt")
            with torch.no_grad():
                states, mask = model(**batch).last_hidden_state, batch.attention_mask[..., None]
                ((states * mask).sum(1) / mask.sum(1)).numpy()

    return harness.seconds(encode)


def loading(torch):
    family = transformers_on(torch).AutoModelForCausalLM
    family.from_pretrained(GPT2)  # This downloads it, and imports its code.
    return harness.seconds(lambda: family.from_pretrained(GPT2, local_files_only=True))


def first_token(torch):
    family = transformers_on(torch).AutoModelForCausalLM

    def load_and_run():
        with torch.no_grad():  # Weights are mapped when they are loaded, and read only now.
            family.from_pretrained(GPT2, local_files_only=True)(torch.tensor([[0]]))[0].tolist()

    family.from_pretrained(GPT2)
    return harness.seconds(load_and_run)


CASES = {
    # No two runs meet the same length, even while they generate.
    "distilgpt2, 32 tokens after a new prompt length": lambda torch: generation(
        torch, itertools.count(8, NEW_TOKENS + 1), warmup=1
    ),
    "distilgpt2, 32 tokens after a repeated one": lambda torch: generation(
        torch, itertools.repeat(16), warmup=3
    ),
    "MiniLM, 48 new sentences in batches of 8": encoding,
    "distilgpt2, from_pretrained": loading,
    "distilgpt2, from_pretrained and one forward pass": first_token,
    "SmolLM2-135M in bfloat16, 8 tokens after a new prompt length": lambda torch: generation(
        torch, itertools.count(8, 9), warmup=1, name=LLAMA, count=8
    ),
}

if __name__ == "__main__":
    harness.main(CASES)
