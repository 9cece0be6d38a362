stage: {{ env | default('none') }} {{ tier | default('none') }}
