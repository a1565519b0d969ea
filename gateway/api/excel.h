/* An answer as an Excel download. */
#pragma once
#include "gateway/http/exchange.h"

#define MEDIA_XLSX "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
#define EXCEL_WRITER_ARGUMENT "write-xlsx"

/* Adds its headers to the file, and responds. */
typedef void excel_handler(exchange *http, const json_t *run, response file);

/* `first` is the reply to the exchange's token, with an answer. A failure becomes the response. */
void excel_export(exchange *http, const message *first, excel_handler *on_ready);
/* The `main` of the process that excel_export starts. */
int excel_writer_main(void);
