"""Words that tell nothing by themselves, and so are neither a fact nor the subject of a question."""

import re

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
DAYS = "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun"
DETERMINERS = frozenset({"a", "an", "the", "my", "our", "his", "her", "their", "this", "some", "your"})
_GRAMMAR = """
a about above across after again against ago all almost along already also although always am among an and another any
anybody anyone anything anyway anywhere are around as at away back be because been before behind being below between
both but by can cannot could did do does doing done down during due each either else enough even ever every everyone
everything few for from further had has have having he her here hers herself him himself his how however i if in
inside instead into is it its itself just least less many may me might mine more most much must my myself near neither
never next no nobody none nor not nothing now of off often on once one ones only onto or other others otherwise our
ours ourselves out outside over own per quite rather same several shall she should since so some somebody someone
something sometimes somewhere soon still such than that the their theirs them themselves then there these they this
those though through till to together too toward towards under unless until up upon us very via was we were what
whatever when whenever where whether which while who whole whom whose why will with within without would yes yet you
your yours yourself im ive id dont cant wont didnt doesnt isnt thats its whats theres
"""
_SMALL_TALK = """
able absolutely actually afraid ah ahead agree alright amazing apologize appreciate argh ask asked assist assistance
awesome bad beautiful believe best better big bit btw bye call called came chance change changed check cheers come
comes coming confirm cool correct correction couple course currently day days dear definitely details different
earlier easy especially exactly excited fact fantastic feel feeling feels felt find fine first forget forgot found fun
gave get gets getting give given glad go goes going gone gonna good got gotta great guess haha hang happen happened
happy hard hear hello help helpful hey hi hmm honestly hope hoping huge idea important incredible information
interested issue issues keep kind kinda know last lately later leave left let like likely little lol long look looked
looking looks lot lots love loved lovely made make makes making matter maybe mean means meant mention mentioned mind
moment month months move moved need needed needs new nice note oh ok okay old oops option options part people perfect
perhaps please pls point possible prefer pretty probably problem proceed provide put question questions quick real
really reason recent recently remember right said saw say says second see seem seems seen set share show sorry sort
sounds special spoke start started stuff super supposed sure take taken takes taking talk tell thank thanks thing
things think thinking thought time times today told tomorrow tonight took totally tried true truly try trying two
three ugh understand unfortunately use used using wait wanna want wanted wants way ways week weekend weeks well went
wish wonderful wondering worry wow wrong yeah year years yep yesterday
"""
_EMPTY = frozenset(f"{_GRAMMAR} {_SMALL_TALK} {DAYS} {' '.join(MONTHS).lower()}".split())
EMPTY_CHINESE = re.compile(
    "你好|您好|谢谢|麻烦|请问|帮我|给我|我们|你们|他们|咱们|这个|那个|这样|那样|这么|那么|一下|一个|一些|"
    "一点|一共|什么|怎么|多少|可以|需要|应该|已经|还是|还有|就是|但是|不过|然后|因为|所以|如果|现在|刚才|"
    "其实|对了|不对|等下|另外|大概|好像|左右|改成|改为|改到|换成|换到|不要|不能|不用|必须|一定|一律|以后|"
    "记住|记得|知道|告诉|觉得|没有|"
    "[我你您他她它的了吗呢吧啊呀哦嗯哈啦是在和与就都也还把被给让跟从到于为对按有要想"
    "能请这那不没别很挺太再又先刚才说去来叫个]"
)


def tells(word: str) -> bool:
    word = word.casefold().replace("’", "'")
    return len(word) > 2 and not word.endswith("n't") and word.partition("'")[0] not in _EMPTY
