/* Files that admins send to become sources. proto/upload_folder.h says where they lie. */
#pragma once
#include "gateway/http/exchange.h"

/* PUT /databases/{name}/files/{file}, which is called before its body is read. */
exchange_handler uploads_put_file;
/* 204, once the uploads are gone that a removed source or tenant has left. */
reply_handler uploads_delete_unused;
/* GET /uploads */
exchange_handler uploads_tell_limit;
