"""A chat application with 20 users, each with a memory of their own.

usage: SLOWWAVE_TOKEN=$(slowwave token create --all) python chat.py
"""

import asyncio

from slowwave import AsyncClient

FOODS = """almonds apples bananas carrots cashews celery cherries eggs garlic hazelnuts
kiwis lentils mangoes mustard oysters peaches peanuts prawns sesame walnuts"""
USERS = {f"user{number}@example.com": food for number, food in enumerate(FOODS.split(), 1)}


async def ask_model(prompt):
    """Call your language model here."""
    return "Noted."


async def chat(memory, user, conversation, text):
    """Answer one message, and store both sides of the exchange. Returns the prompt that the model was given."""
    context = await memory.context(user, text, max_tokens=500)
    prompt = [
        {"role": "system", "content": f"What you know about this user:\n{context.text}"},
        {"role": "user", "content": text},
    ]
    reply = {"role": "assistant", "content": await ask_model(prompt)}
    await memory.messages(user, conversation, [prompt[-1], reply], metadata={"channel": "web"})
    return prompt


async def visit_twice(memory, user, food):
    await memory.add_workspace(user)
    await chat(memory, user, "monday", f"I am allergic to {food}.")
    system, _ = await chat(memory, user, "friday", "What am I allergic to?")
    print(f"== {user}\n{system['content']}")


async def main():
    async with AsyncClient() as memory:
        await asyncio.gather(*(visit_twice(memory, user, food) for user, food in USERS.items()))


if __name__ == "__main__":
    asyncio.run(main())
