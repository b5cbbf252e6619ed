from django.db import migrations


class Migration(migrations.Migration):
    # Apart from the move of the data, because PostgreSQL alters no table that has checks pending.
    dependencies = [("studies", "0003_claims_to_segments")]

    operations = [migrations.DeleteModel(name="QuotaClaim")]
