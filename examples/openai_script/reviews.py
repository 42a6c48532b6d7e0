"""A script on the OpenAI SDK that reads a review in two steps. Its prompts stay where they are."""

import sys

from openai import OpenAI

READER = "You read a review of a {kind}. Say in one sentence what its writer thinks."
LABELLER = "You are given a review and a note on it. Is the review positive or negative?"


def verdict(review, **connection):
    openai = OpenAI(**connection)

    def ask(system, text):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        return openai.chat.completions.create(model="gpt-5-mini", messages=messages).choices[0].message.content

    note = ask(READER.format(kind="film or a product"), review)
    return ask(LABELLER, f"Review: {review}\nNote: {note}").strip().lower()


def run(prompts, inputs, client):
    return verdict(inputs["input"], base_url=client.base_url, api_key="unused")


if __name__ == "__main__":
    print(verdict(sys.argv[1]))
