"""Writes the golden of a published mixture of experts, which a hub-tagged test downloads.

tools/oracle -m tools.goldens.published_experts
"""

import torch
import transformers as hf

from tools.goldens.model_cases import Cases
from tools.goldens.published import add_prompt

HUB_ID = "ibm-granite/granite-3.1-1b-a400m-instruct"


def main() -> None:
    model = hf.AutoModelForCausalLM.from_pretrained(HUB_ID, dtype=torch.float32)
    cases = Cases("published_experts")
    text = "A neural processing unit is"
    add_prompt(cases, "granite_greedy", HUB_ID, model, text, max_new_tokens=32)
    cases.write()


if __name__ == "__main__":
    main()
