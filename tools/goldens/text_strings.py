"""The varied strings that tokenizers are compared on, and that the small ones are trained on."""

import random

COUNT = 2200

PHRASES = (
    "The tide came in at 4:35 p.m., so we didn't wait; they'd left, and I'm sure it's fine.",
    "WE'LL SEE what you've done , do not worry ! It 's ' odd ' , is n't it ?",
    "Über den Fluß führt eine größere Straße, ẞ.",
    "Où est passé l'été ? Ça dépend, cœur naïf.",
    "İstanbul'da ılık bir gün, ǅ ǈ ſ'ſ",
    "Tiếng Việt có nhiều dấu",
    "Поезд придёт в шесть, ЙОД и ёж",
    "Η ΟΔΟΣ είναι κλειστός δρόμος",
    "今天的天气很好，我们去散步。𠮷野家",
    "明日は雨でしょうか？ガラスのコップ、ﾊﾟｿｺﾝ",
    "오늘은 날씨가 좋습니다 \u1112\u1161\u11ab\u1100\u1173\u11af",
    "مَرْحَبًا بكم في ٢٠٢٤ ﷺ",
    "שָׁלוֹם לכולם",
    "नमस्ते दुनिया, क्षमा क़ १२३",
    "வணக்கம் বাংলা ภาษาไทยน้ำ ሰላም ქართული",
    "😀 👩\u200d👩\u200d👧 👍🏽 🇰🇷🇩🇪 ❤\ufe0f 1\ufe0f\u20e3 🧪🫠",
    "def f(x_1):\n    return x_1 ** 2  # ok\n\n\tif (a&&b||!c) { y[i]->z += 0x1F; }\r\n",
    "https://example.org/a_b?q=1&r=%20#top user@example.org C:\\dir\\file.txt",
    "3.14159 1,000,000 2024-02-29 12345678901234567890 1e-5 $9.99 50% ½ ² Ⅷ ①",
    "ﬁne ＦＵＬＬ ｗｉｄｔｈ ™ ㎏ … — “quoted” ‘so’ «là» ¿qué? \u212b 𝐛𝐨𝐥𝐝 ∑≠∞",
    "e\u0301 a\u0323\u0302 a\u0302\u0323 \u0301x Z\u0351\u036b\u0343 ａ\u0301 ª\u0301",
    "▁marked▁▁ Ġword ##ing <0x41> <0xE2>",
)
SPACES = (
    *(
        "",
        "",
        " ",
        " ",
        " ",
        " ",
        "  ",
        "   ",
        " " * 17,
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        " \n ",
        "\t\t ",
    ),
    *"\u00a0\u2003\u3000\u2028\u0085\u180e\u200b\ufeff\u00ad\ufffd\ue000\x00\x0b\x0c\x1c\x7f",
)
SPECIALS = (
    *("<|endoftext|>", "<|im_start|>", "<|im_end|>", "<s>", "</s>", "<unk>", "<pad>", "<mask>"),
    *("[CLS]", "[SEP]", "[MASK]", "[mask]", "[UNK]", "<extra_id_0>", "<extra_id_1>", "<bos>"),
    *("<eos>", "<start_of_turn>", "<|en|>", "<|notimestamps|>", "<|eot_id|>", "<think>", "<image>"),
    *("<|endoftext", "<s", "<<s>>", "Tide", "tide"),
)
# Characters whose properties have not changed since Unicode 8, the age of the oldest table in
# `tokenizers`.
BLOCKS = (
    (0x20, 0x7E),
    (0xA0, 0x24F),
    (0x300, 0x36F),
    (0x400, 0x52F),
    (0x900, 0x97F),
    (0x1E00, 0x1EFF),
    (0x2000, 0x205F),
    (0x2100, 0x218B),
    (0x3041, 0x3096),
    (0x4E00, 0x9FA5),
    (0xAC00, 0xD7A3),
    (0xFF01, 0xFF9F),
    (0x1F600, 0x1F64F),
)


def _fragment(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.15:
        return rng.choice(SPECIALS)
    if kind < 0.3:
        low, high = rng.choice(BLOCKS)
        return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 5)))
    phrase = rng.choice(PHRASES[:2] if kind < 0.45 else PHRASES)
    start = rng.randrange(len(phrase))
    return phrase[start : start + rng.randint(1, 18)]


def strings() -> list[str]:
    """COUNT different strings: each ingredient alone, then seeded mixtures."""
    rng = random.Random(1)
    result = dict.fromkeys((*PHRASES, *SPACES, *SPECIALS, "a" * 100, "a" * 101, "ab" * 150))
    while len(result) < COUNT:
        parts = [rng.choice(SPACES) + _fragment(rng) for _ in range(rng.randint(1, 4))]
        result["".join(parts) + rng.choice(("", rng.choice(SPACES)))] = None
    return list(result)


def training_text() -> list[str]:
    """Leaves most scripts out, so that unknown characters and byte fallback occur."""
    return [*PHRASES[:4], *PHRASES[16:19], "the  tide    is   in\n\n"] * 4
