"""Decodes two images of one size with Pillow, and prints the mean absolute difference of their red channels."""

import sys

from PIL import Image, ImageChops, ImageStat


def main(source: str, result: str) -> None:
    difference = ImageChops.difference(Image.open(source).convert("RGB"), Image.open(result).convert("RGB"))
    print(ImageStat.Stat(difference).mean[0])


main(*sys.argv[1:])
