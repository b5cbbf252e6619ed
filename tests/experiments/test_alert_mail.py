from analysis.online import guardrail_checks
from experiments.models import Experiment


def test_an_alert_outlasts_the_mail_servers_daily_limit(launch, smtp, time):
    launch()
    smtp.limit = (0, "DATA", "550 5.4.5 Daily user sending limit exceeded")
    alert = Experiment.objects.get().alerts.create(
        metric="conversion", message="It fell.", at=time.now, unsent=["a@example.org"], mail_due_at=time.now
    )
    for _ in range(24):
        guardrail_checks.run_due()
        time.advance(hours=1)
    alert.refresh_from_db()
    assert "waits, because the mail server answered 550 5.4.5" in alert.note
    smtp.limit = None
    for _ in range(2):
        guardrail_checks.run_due()
        time.advance(hours=1)
    assert [message["To"] for message in smtp.messages] == ["a@example.org"]
