/* Files that admins send to become sources. A source's files are in a folder of its own,
 * UPLOADS/TENANT/FOLDER, which is its target. */
#pragma once
#include "gateway/http/exchange.h"

/* PUT /databases/{name}/files/{file}, which is called before its body is read. */
exchange_handler uploads_put_file;
/* DELETE /databases/{name}, which takes any uploads with it. */
exchange_handler uploads_remove_database;
/* GET /uploads */
exchange_handler uploads_tell_limit;
