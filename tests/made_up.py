"""Made-up text and recognisers' output, for runs that take a second."""

import json
import random

WORDS = [f"w{number}" for number in range(60)]


def sentences(count, seed):
    """Each word mostly follows from the two before it, so there is something to learn."""
    draw = random.Random(seed)
    for _ in range(count):
        ids = [draw.randrange(60), draw.randrange(60)]
        for _ in range(draw.randint(4, 10)):
            likely = (7 * (ids[-1] % 12) + ids[-2] % 5) % 60
            ids.append(likely if draw.random() < 0.8 else draw.randrange(60))
        yield [WORDS[each] for each in ids]


def write_text(path, count, seed):
    path.write_text("".join(" ".join(words) + "\n" for words in sentences(count, seed)))
    return str(path)


def language_settings(folder, **more):
    texts = {"text": (3000, 1), "test": (200, 2)}
    paths = {key: write_text(folder / f"{key}.txt", *how) for key, how in texts.items()}
    return paths | {"order": 3, "trees": 3} | more


def write_lines(path, said):
    path.write_text("".join(f"{key} {' '.join(words)}\n" for key, words in said.items()), "utf-8")
    return str(path)


def write_systems(folder, seed=3):
    """Systems a, b and c each get one word of every utterance wrong, and never the same one."""
    folder.mkdir(exist_ok=True)
    said = {f"s{n % 3}-{seed}u{n}": words[:5] for n, words in enumerate(sentences(30, seed))}
    outputs = [
        write_lines(
            folder / f"{name}.txt",
            {key: [*words[:n], name, *words[n + 1 :]] for key, words in said.items()},
        )
        for n, name in enumerate("abc")
    ]
    return {"reference": write_lines(folder / "ref.txt", said), "outputs": outputs}


def write_lists(folder, seed):
    """The right words come a close second, after the same words shuffled."""
    folder.mkdir()
    said = {f"u{seed}-{n}": words for n, words in enumerate(sentences(40, seed))}
    with (folder / "lists.jsonl").open("w") as file:
        for key, words in said.items():
            entries = [(sorted(words), -1.0), (words, -1.2)]
            nbest = [{"text": " ".join(each), "score": score} for each, score in entries]
            print(json.dumps({"id": key, "nbest": nbest}), file=file)
    reference = write_lines(folder / "ref.txt", said)
    return {"reference": reference, "outputs": str(folder / "lists.jsonl")}
