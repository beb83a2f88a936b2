import time
from datetime import timedelta

from casework.auth.tokens import issue_token
from casework_server.settings import Settings
from casework_server.wiring import open_service
from harness import SECRET


async def test_expired_tokens_are_forgotten(tmp_path, monkeypatch):
    brief, lasting, later = (
        issue_token(SECRET, "ana", ["case_worker"], ttl=timedelta(minutes=minutes)) for minutes in (5, 60, 61)
    )
    async with open_service(Settings(data_dir=tmp_path, secret=SECRET), sandbox=False) as service:
        for token in (brief, lasting):
            await service.gate.admit(token)
        monkeypatch.setattr("casework.auth.gate.time", lambda: time.time() + 600)
        await service.gate.admit(later)
        assert service.gate._callers.keys() == {lasting, later}
