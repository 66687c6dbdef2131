# The guardrails of LiteLLM's config.yaml. The test replaces api_base with a free port.
guardrails:
  - guardrail_name: fail-open
    litellm_params:
      {guardrail: generic_guardrail_api, mode: pre_call, api_base: "http://127.0.0.1:9100", timeout: 2, unreachable_fallback: fail_open}
  - guardrail_name: fail-closed
    litellm_params:
      {guardrail: generic_guardrail_api, mode: pre_call, api_base: "http://127.0.0.1:9100", timeout: 2, unreachable_fallback: fail_closed}
