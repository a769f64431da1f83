"""Prints a PDF's text as JSON or, given a page's number and a size, that page as a JPEG."""

import json
import sys

import pypdfium2 as pdfium


def describe(page: pdfium.PdfPage) -> dict[str, object]:
    text: str = page.get_textpage().get_text_bounded()
    has_picture = any(True for _ in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    page.close()
    # These two stand where a word was hyphenated at the end of a line.
    return {"text": text.replace("\x02", "").replace("\ufffe", ""), "has_picture": has_picture}


def main(path: str, number: str = "", longest_side: str = "") -> None:
    document = pdfium.PdfDocument(path)
    if number:
        page = document[int(number) - 1]
        picture = page.render(scale=int(longest_side) / max(page.get_size())).to_pil()
        picture.convert("RGB").save(sys.stdout.buffer, "JPEG", quality=85)
    else:
        title, author = (document.get_metadata_value(key) for key in ("Title", "Author"))
        pages = [describe(page) for page in document]
        json.dump({"title": title, "author": author, "pages": pages}, sys.stdout, ensure_ascii=False)


main(*sys.argv[1:])
