/* page.h - the files of viewer/, which are built into the program, as one page. */
#pragma once

/* `title` is a UTF-8 text. `data` is HTML to put before the scripts. To be freed. */
char *page_html(const char *title, const char *data);
