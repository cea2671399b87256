from tests.admin.privacy.calls import Call
from tests.admin.privacy.school import MARKS, School

CALLS = {
    "POST /v1/courses/{course}/imports": Call(file=MARKS),
    "GET /v1/courses/{course}/imports/{import_id}": Call(prepare=School.spare_import),
    "DELETE /v1/courses/{course}/imports/{import_id}": Call(prepare=School.spare_import),
    "POST /courses/{course}/results": Call(file=MARKS),
    "POST /courses/{course}/results/{import_id}/undo": Call(prepare=School.spare_import),
}
