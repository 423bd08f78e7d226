"""Test that the HTTP API and the search page each offer every registered search filter."""

import lxml.html

from mp7gen.store.search.filters.filter_registry import FILTER_PARAMETER_NAMES


def test_api_documents_every_filter(client):
    parameters = client.get("/api/openapi.json").json()["paths"]["/api/search"]["get"]["parameters"]
    documented_names = {parameter["name"] for parameter in parameters if parameter.get("description")}
    assert set(FILTER_PARAMETER_NAMES) - documented_names == set()


def test_search_form_has_a_field_for_every_filter_in_the_url(client):
    page = lxml.html.fromstring(client.get("/search", params=dict.fromkeys(FILTER_PARAMETER_NAMES, "1")).text)
    assert set(FILTER_PARAMETER_NAMES) - set(page.xpath("//input/@name | //select/@name")) == set()
