"""Usage: mujoco_steps.py MODEL.xml SIZE

Drops a pile of copies of the model's one body, which is about SIZE across, on a floor. Prints the seconds of CPU time
that MuJoCo takes for one step while they fall and settle.
"""

import copy
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import mujoco

COPIES = 6
STEPS = 1500


def main(path: Path, size: float) -> None:
    tree = ElementTree.parse(path)
    [world] = tree.findall("worldbody")
    [body] = world.findall("body")
    ElementTree.SubElement(world, "geom", type="plane", size="0 0 1", pos=f"0 0 {-0.6 * size}")
    for number in range(1, COPIES):
        twin = copy.deepcopy(body)
        for element in twin.iter():
            element.attrib.pop("name", None)
        ElementTree.SubElement(world, "frame", pos=f"{0.1 * size * number} 0 {1.1 * size * number}").append(twin)
    pile = path.with_name("pile.xml")
    tree.write(pile)
    model = mujoco.MjModel.from_xml_path(str(pile))
    data = mujoco.MjData(model)
    start = time.process_time()
    mujoco.mj_step(model, data, STEPS)
    print((time.process_time() - start) / STEPS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
