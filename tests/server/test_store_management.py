"""Test restricting, withdrawing, the status and adding videos, through the API and in the browsers."""

import shutil

import mp7gen
from mp7gen.maintenance.checks import CHECKS
from mp7gen.server.management.status_view import CHECK_TEXTS
from tests.report.numbered_video import write_numbered_video
from tests.server.conftest import MASTER_KEY, TOUR_KEY, ServerProcess

TOUR_URL = f"/api/videos/{TOUR_KEY}"


def test_a_restriction_hides_a_video_from_the_public_until_it_is_lifted(store, create_client):
    client, public_client = create_client(), create_client(read_only=True)
    for restricted, expected_status in (True, 404), (True, 404), (False, 200):
        assert client.post(f"{TOUR_URL}/access", json={"restricted": restricted}).json() == {"restricted": restricted}
        assert public_client.get(TOUR_URL).status_code == expected_status
        assert ('class="state restricted"' in client.get("/?state=restricted").text) == restricted
        assert public_client.get("/api/videos?state=restricted").json()["total"] == 0
    assert mp7gen.read(store / TOUR_KEY).metadata.fields == (("access", "open"),)


def test_lifting_covers_every_access_column_and_keeps_its_wording_private(store, create_client):
    mp7gen.edit(store / TOUR_KEY, "set", "Access rights", "embargo by the donor")
    mp7gen.edit(store / TOUR_KEY, "set", "access", "restricted")
    client, public_client = create_client(), create_client(read_only=True)
    assert "Access rights: embargo by the donor" in client.get(f"/watch?video={TOUR_KEY}").text
    client.post(f"{TOUR_URL}/access", json={"restricted": False})
    assert ("former Access rights", "embargo by the donor") in mp7gen.read(store / TOUR_KEY).metadata.fields
    response = public_client.get(TOUR_URL)
    assert (response.status_code, "donor" in response.text) == (200, False)


def test_undoing_restores_one_of_two_withdrawals_with_the_same_name(store, create_client):
    client, xml = create_client(), (store / TOUR_KEY).read_bytes()
    withdrawal = client.post(f"{TOUR_URL}/withdraw").json()
    assert "Restore" in client.get(f"/watch?video={TOUR_KEY}").text
    assert "ithdrawn" not in create_client(read_only=True).get(f"/watch?video={TOUR_KEY}").text
    shutil.copy(store / MASTER_KEY, store / TOUR_KEY)
    assert MASTER_KEY in client.get(f"/watch?video={TOUR_KEY}").text  # The menu names the identical copy.
    assert "a file has this name again" in client.post(f"/api/withdrawals/{withdrawal['id']}/undo").json()["error"]
    client.post(f"{TOUR_URL}/withdraw")
    assert client.get("/api/withdrawals").json()["total"] == 2
    assert client.post(f"/api/withdrawals/{withdrawal['id']}/undo").json()["video"] == TOUR_KEY
    assert (store / TOUR_KEY).read_bytes() == xml
    assert client.get("/api/withdrawals").json()["total"] == 1
    assert client.post(f"/api/withdrawals/{withdrawal['id']}/undo").status_code == 404


def test_the_status_links_each_finding_to_its_video_and_its_remedy(store, create_client):
    video_directory = store.with_name("films")
    (video_directory / "tour.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    (store / "broken.xml").write_text("<")
    client = create_client(source_directories=[video_directory])
    status = client.get("/api/status").json()
    assert [(finding["check"], finding["action"]) for finding in status["findings"]] == [
        (finding.check, finding.action) for finding in mp7gen.status(store).findings
    ]
    finding_by_check = {finding["check"]: finding for finding in status["findings"]}
    assert (finding_by_check["unreadable"]["title"], finding_by_check["unreadable"]["video"]) == ("broken.xml", None)
    assert (finding_by_check["offline"]["video"], finding_by_check["offline"]["job"]) == ("specimens.mp4.xml", None)
    assert finding_by_check["unread"]["job"]["sources"] == [str(video_directory / "tour.mp4")]
    page = client.get("/status?utm_source=mail").text
    assert "`" not in page
    assert f"/review?video={MASTER_KEY}" in page
    assert client.get("/api/status?check=offline").json()["total"] == 1
    assert client.get("/api/status?check=unknown").status_code == 400
    assert list(CHECK_TEXTS) == list(CHECKS)


def test_a_cataloguer_fills_a_new_store_and_looks_after_it(tab, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    inbox, store = tmp_path / "inbox", tmp_path / "store"
    inbox.mkdir()
    write_numbered_video(inbox / "reel #1.mp4", 10, audio_codec=None)
    (inbox / "<b>broken.mp4").write_text("not a video")
    (inbox / "list.csv").write_text("file,title\nreel #1.mp4,Harbour café\n", encoding="cp1252")
    server = ServerProcess(store, "--ingest-from", inbox).start_process()
    try:
        add_videos(tab, server.url)
        remedy_finding(tab, server.url, inbox)
        assert "Ahoy" in (store / "reel #1.mp4.xml").read_text()
        restrict_and_withdraw_video(tab, store / "reel #1.mp4.xml")
    finally:
        tab.open_url("about:blank")
        server.kill_process()


def add_videos(tab, url):
    tab.open_url(f"{url}/")
    tab.click_element(".empty-state .button")
    tab.click_element("#source-entries .open")
    tab.click_element("#source-entries .current input")
    tab.click_element("#source-entries .table .catalogue")
    tab.open_url(f"{url}/add")  # The selection outlasts a reload.
    tab.wait_for_text("#chosen-catalogue", "list.csv")
    tab.click_element("#job-form .primary")
    tab.wait_for_text("#job-1 .failure", "choose its encoding")
    tab.click_element("#job-1 .change-job")
    tab.evaluate_script("document.querySelector('[name=encoding]').value = 'cp1252'")
    tab.click_element("#job-form .primary")
    tab.click_element("#job-2 .job-action")
    tab.wait_for_text("#job-2 .job-status", "Cancelled")
    tab.click_element("#job-2 .job-action")
    tab.wait_until("document.activeElement.id === 'job-3'")
    tab.open_url("about:blank")
    tab.open_url(f"{url}/add")
    tab.wait_for_text("#job-3 .job-status", "Finished with problems")
    tab.wait_for_text("#job-3 .failure", "inbox/<b>broken.mp4: failed")


def remedy_finding(tab, url, inbox):
    (inbox / "reel #1.srt").write_text("1\n00:00:00,000 --> 00:00:00,300\nAhoy\n")
    tab.open_url(f"{url}/status")
    tab.wait_for_text("[data-check=unread] h3 a", "Harbour café")
    tab.click_element("[data-check=unread] button")
    tab.click_element(".job-link")
    tab.wait_for_text("#job-4 .job-status", "Finished: 1 updated")
    tab.click_element("#job-4 summary")
    tab.click_element("#job-4 a")
    tab.wait_for_text("h1", "Harbour")


def restrict_and_withdraw_video(tab, description_path):
    def choose_action(selector, *dialog_selectors):
        tab.wait_until("document.readyState === 'complete'")
        for clicked_selector in ("#access-menu summary", selector, *dialog_selectors):
            tab.click_element(clicked_selector)

    choose_action("#restrict-video")
    tab.wait_for_text("#access-menu summary", "Restricted")
    assert mp7gen.read(description_path).metadata.fields == (("access", "restricted"),)
    choose_action("#withdraw-video", "#confirmation [autofocus]")
    tab.wait_until("!document.querySelector('#confirmation')")
    choose_action("#lift-restriction", "#confirmation .primary")
    tab.wait_for_text("#access-menu summary", "Access")
    xml = description_path.read_bytes()
    choose_action("#withdraw-video", "#confirmation .primary")
    tab.wait_for_text("h1", "This video is withdrawn")
    assert not description_path.exists()
    tab.wait_until("document.readyState === 'complete'")
    tab.click_element(".restore-video")
    tab.wait_for_text("h1", "Harbour")
    assert description_path.read_bytes() == xml
