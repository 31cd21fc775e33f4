string source
float32 latency
