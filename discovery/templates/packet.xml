<View>
{% if packet.has_context %}
  <View style="max-height: 25vh; overflow-y: auto; white-space: pre-wrap; padding: 0 1em; margin-bottom: 0.8em; border-left: 4px solid #99a">
    <Header value="{{ context_notice }}" size="5" style="font-size: 13px; font-weight: normal; margin: 0"/>
    <Text name="{{ context_field }}" value="${{ context_field }}"/>
  </View>
{% endif %}
  <View style="position: sticky; top: 0; z-index: 5; max-height: 45vh; overflow-y: auto; background: var(--color-neutral-background, white); white-space: pre-wrap; font-size: 18px; padding: 0.8em 1em; margin-bottom: 0.8em; border: 1px solid #99a; border-radius: 6px">
    <Text name="text" value="$text"/>
  </View>
{% if packet.assignment.only %}
  <Header value="$asks" size="5" style="font-size: 16px; margin: 0.7em 0 0"/>
{% endif %}
{% for field in packet.fields %}
  <Header value="{{ shown(field.name) }}" size="5" style="font-size: 16px; margin: 0.7em 0 0"/>
  <Header value="{{ shown(field.definition) }}" size="5" style="font-size: 14px; font-weight: normal; margin: 0"/>
{% for name, meaning in field.poles %}
  <Header value="{{ shown(name) }}: {{ shown(meaning) }}" size="5" style="font-size: 14px; font-weight: normal; margin: 0"/>
{% endfor %}
  <Choices name="{{ field.id }}" toName="text" choice="single-radio" showInline="true">
{% for choice in field.choices %}
    <Choice value="{{ shown(choice) }}" alias="{{ choice }}"/>
{% endfor %}
  </Choices>
{% endfor %}
  <TextArea name="note" toName="text" placeholder="Note (optional)" rows="2" maxSubmissions="1" editable="true"/>
</View>
