"""Chat models that run on a server, reached through the OpenAI client or through litellm."""
