"""This measures our decoder and DeBERTa pass against the library's, on the same eight-bit layers.

OMP_NUM_THREADS=1 python -m benchmarks.embedded [WRITER]
"""

import json
import sys
import time

import torch
import transformers as library

from ragsynth.local import hub
from ragsynth.local.deberta import Deberta
from ragsynth.local.decoder import Decoder
from ragsynth.local.int8 import place
from ragsynth.local.writer import _EXAMPLES, _INSTRUCTIONS, _case

PROMPTS = 8


def seconds(work, *arguments, repeats=1):
    """Returns the least CPU time that the work took."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work(*arguments)
        times.append(time.process_time() - started)
    return min(times)


def report(name, ours, theirs):
    print(f"{name}: {theirs:.3f} s, ours {ours:.3f} s, {theirs / ours:.2f} times", flush=True)


@torch.inference_mode()
def classifier():
    loader = library.AutoModelForSequenceClassification.from_pretrained
    ours, theirs = Deberta(hub.load(loader, hub.ENGLISH)), place(hub.load(loader, hub.ENGLISH))
    for length in (32, 64, 128, 400):
        ids = torch.randint(1000, 20_000, (1, length))
        times = [seconds(model, ids, repeats=3) for model in (ours, theirs)]
        report(f"forward, {length} tokens", *times)


def prompts():
    shared = [{"role": "system", "content": _INSTRUCTIONS["en"]}]
    for topic, fact, question, _, answer in _EXAMPLES["en"]:
        reply = json.dumps({"answer": answer, "question": question})
        shared += [{"role": "user", "content": _case(topic, fact)}]
        shared += [{"role": "assistant", "content": reply}]
    fact = "The tower, which stands above the old harbour, was completed in {} by the town's guild."
    cases = [_case(f"Vend Tower {n}", fact.format(1901 + n)) for n in range(PROMPTS)]
    return [[*shared, {"role": "user", "content": case}] for case in cases]


def decode(decoder):
    completions = [decoder.open(prompt, ["answer", "question"], 40) for prompt in prompts()]
    while unfinished := [each for each in completions if each.text is None]:
        decoder.step(unfinished)
    return sum(each.tokens for each in completions) // PROMPTS


def writer(name):
    """The library writes as many tokens as ours did on average, and its prompts need no padding."""
    decoder, written = Decoder(name), []
    ours = seconds(lambda: written.append(decode(decoder)))
    tokenizer, model = decoder._tokenizer, decoder._model
    model.set_attn_implementation("sdpa")
    texts = tokenizer.apply_chat_template(prompts(), tokenize=False, add_generation_prompt=True)
    ids = tokenizer([text + '{"answer": "' for text in texts], return_tensors="pt").input_ids
    shared = int((ids == ids[0]).all(dim=0).cumprod(0).sum())
    print(f"{PROMPTS} prompts of {ids.shape[1]} tokens, {shared} shared, {written[0]} written")
    config = library.GenerationConfig(max_new_tokens=written[0], do_sample=False, eos_token_id=-1)

    @torch.inference_mode()
    def cached():
        cache = model(ids[:1, :shared], logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(PROMPTS)
        model.generate(ids, config, attention_mask=torch.ones_like(ids), cache=cache)

    def batched():
        # With room for one prompt in a step, the later ones find the examples in the cache.
        paging = library.ContinuousBatchingConfig(
            page_size=32, num_blocks=256, max_batch_tokens=ids.shape[1]
        )
        replies = model.generate_batch(ids.tolist(), config, paging).values()
        assert [len(reply.generated_tokens) for reply in replies] == written * PROMPTS

    report("generate, from a cache of the examples", ours, seconds(cached))
    report("generate_batch", ours, seconds(batched))
    report("generate", ours, seconds(model.generate, ids, config))


if __name__ == "__main__":
    writer(sys.argv[1] if sys.argv[1:] else hub.WRITER)
    classifier()
