/* Names from a trace are any bytes. These keep them text wherever they are shown. */
#pragma once

#include "base/buffer.h"

/* Bytes that are not UTF-8, and characters that could steer a terminal, become \xNN. */
void add_printable(struct buffer *into, const char *text);
/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
void add_json_string(struct buffer *into, const char *text);
/* Bytes that are not UTF-8 become U+FFFD, and nothing else changes. */
void add_valid_utf8(struct buffer *into, const char *text);
/* Quoted where needed, and with a ' in front of what a spreadsheet would take for a formula. */
void add_csv_field(struct buffer *into, const char *text);
/* For an element's text or an attribute's value, in XML or HTML. The text must be printable, or
 * white space. */
void add_markup_text(struct buffer *into, const char *text);
/* A script element that holds data for a page. */
void add_data_element(struct buffer *into, const char *id, const char *json);

/* These take printable text, and count the columns of a terminal. */
size_t text_width(const char *text);
/* Adds at most `width` columns. A path loses its start, and other text its end, to "...". */
void add_shortened(struct buffer *into, const char *text, size_t width);
/* The same, but any text loses its end. */
void add_start_of(struct buffer *into, const char *text, size_t width);
