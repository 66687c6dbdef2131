from guardrails import Guard
from guardrails.validators import FailResult, PassResult, Validator, register_validator


@register_validator(name="test/keyword", data_type="string")
class Keyword(Validator):
    def _validate(self, value: str, metadata: dict[str, object]) -> FailResult | PassResult:
        if "crash-word" in value:
            raise RuntimeError("this validator is broken")
        return FailResult(error_message="found") if "forbidden-word" in value else PassResult()


reporting = Guard(id="reporting", name="reporting").use(Keyword(on_fail="noop"))
raising = Guard(id="raising", name="raising").use(Keyword(on_fail="exception"))
