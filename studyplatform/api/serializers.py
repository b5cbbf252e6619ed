from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.reverse import reverse

from analysis import formats, outputs
from analysis.models import Output
from studies import headcount
from studies.models import Mode, Study


class StudySerializer(serializers.ModelSerializer[Study]):
    version = serializers.IntegerField(source="version.number", allow_null=True)
    hash = serializers.CharField(source="version.hash", allow_null=True)

    class Meta:
        model = Study
        fields = ["slug", "title", "status", "version", "hash", "join_path", "created_at"]


class StudyDetailSerializer(StudySerializer):
    recruitment = serializers.SerializerMethodField()

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "recruitment"]

    def get_recruitment(self, study: Study) -> dict[str, Any]:
        return asdict(headcount.count(study, Mode.LIVE))


class _VisibleStudy(serializers.SlugRelatedField[Study]):
    def get_queryset(self) -> QuerySet[Study]:
        return Study.objects.readable_by(self.context["request"].user)


class OutputSerializer(serializers.ModelSerializer[Output]):
    url = serializers.SerializerMethodField()
    study = _VisibleStudy(slug_field="slug")
    mode = serializers.ChoiceField(Mode.values, default=Mode.LIVE.value)
    status = serializers.CharField(source="job.status", read_only=True)
    progress = serializers.IntegerField(source="job.progress", read_only=True)
    error = serializers.CharField(source="job.error", read_only=True)
    created_at = serializers.DateTimeField(source="job.created_at", read_only=True)
    formats = serializers.ListField(child=serializers.CharField(), required=False)
    files = serializers.SerializerMethodField()

    class Meta:
        model = Output
        fields = [
            "id",
            "url",
            "study",
            "mode",
            "formats",
            "status",
            "progress",
            "error",
            "created_at",
            "erased_at",
            "files",
        ]
        read_only_fields = ["id", "erased_at"]

    def get_url(self, output: Output) -> str:
        return reverse(f"api-{output.kind}-detail", [output.pk], request=self.context["request"])

    def get_files(self, output: Output) -> dict[str, str]:
        return {name: f"{self.get_url(output)}files/{name}" for name in output.file_names}

    def validate_study(self, study: Study) -> Study:
        if study.version is None:
            raise serializers.ValidationError("This study has not been published yet.")
        return study

    def validate_formats(self, names: list[str]) -> list[str]:
        known = formats.OF_REPORTS if self.context["view"].kind == Output.Kind.REPORT else formats.OF_EXPORTS
        if set(names) - known.keys():
            raise serializers.ValidationError(f"Choose from {', '.join(known)}.")
        return names

    def create(self, validated_data: dict[str, Any]) -> Output:
        return outputs.request(user=self.context["request"].user, **validated_data)
