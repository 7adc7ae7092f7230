"""Prepares a photo of clothes as Fashion-MNIST's were."""

import numpy as np
from PIL import Image, ImageOps


def product_photo(image: Image.Image) -> Image.Image:
    """Fashion-MNIST's makers trimmed, squared and negated photos on light backgrounds."""
    image = image.convert("L")
    corners = np.asarray(image)[[0, 0, -1, -1], [0, -1, 0, -1]]
    if corners.min() < 128:
        return image
    negative = image.point(lambda shade: max(0, int(corners.min()) - shade))
    item = negative.crop(negative.point(lambda shade: shade > 12).getbbox())
    return ImageOps.pad(ImageOps.autocontrast(item), (max(item.size), max(item.size)))
