"""The tool of the support desk. It reads a small table of invented orders, and changes nothing."""

ON_THE_WAY = """
    13867 19753 25376 29431 30955 34870 36584 42698 48213 52719
    58147 61408 63219 67231 71085 77120 84026 87543 90342 95602
"""
LOST = """
    14522 18264 24908 28076 31264 35129 37941 43152 48770 53086
    59690 60157 62784 66805 70418 76893 83379 86911 91735 96347
"""
STATUS = {f"HL-{digits}": "in transit" for digits in ON_THE_WAY.split()}
STATUS |= {f"HL-{digits}": "lost by the carrier" for digits in LOST.split()}


def find_order(number):
    if number not in STATUS:
        raise LookupError(f"There is no order {number}.")
    return {"order": number, "status": STATUS[number]}
