"""Has the client verify every file of every skill, and prints the URI of each."""

import asyncio

from connect import connect
from mcp.extensions.skills.client import SkillsClientExtension


async def main():
    async with connect(extensions=[SkillsClientExtension()]) as client:
        skills = client.extension(SkillsClientExtension)
        for listed in (await skills.list_skills()).skills:
            skill = (await skills.get_skill(listed.uri)).skill
            for file in skill.resources:
                print((await skills.read_file(skill, file.uri)).uri)


asyncio.run(main())
