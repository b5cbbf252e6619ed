"""The API's root, which links to its lists."""

from pydantic import RootModel

from studyplatform.api.base import Endpoint, operation

_LISTS = {
    "studies": "api-study-list",
    "catalogues": "api-catalogue-list",
    "evaluations": "api-evaluation-list",
    "experiments": "api-experiment-list",
    "jobs": "api-job-list",
    "reports": "api-report-list",
    "exports": "api-export-list",
}


class Index(RootModel[dict[str, str]]):
    pass


class Root(Endpoint):
    @operation("get_index", Index)
    def get(self) -> Index:
        return Index({name: self.absolute_url(route) for name, route in _LISTS.items()})
