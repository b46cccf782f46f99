// A client of the Go SDK. Prints what each server gave. argv: VERSION SERVER,... (URL | COMMAND ARG...)
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

var (
	ctx        = context.Background()
	progressed = make(chan any, 1)
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func visit(session *mcp.ClientSession, server string) object {
	adding := &mcp.CallToolParams{Name: server + "_add", Arguments: object{"a": 2, "b": 40}}
	adding.SetProgressToken(server)
	added := must(session.CallTool(ctx, adding))
	if token := <-progressed; token != server {
		log.Fatalf("progress came with the token %v", token)
	}
	wrong := must(session.CallTool(ctx, &mcp.CallToolParams{Name: server + "_add", Arguments: object{"a": "two", "b": 40}}))
	greeted := must(session.CallTool(ctx, &mcp.CallToolParams{Name: server + "_greet"}))
	note := must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: server + "://notes/one"}))
	topic := map[string]string{"topic": "this"}
	prompt := must(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: server + "_review", Arguments: topic}))
	return object{
		"sum":      added.StructuredContent.(object)["sum"],
		"refused":  wrong.IsError,
		"greeting": greeted.Content[0].(*mcp.TextContent).Text,
		"note":     note.Contents[0].Text,
		"prompt":   prompt.Messages[0].Content.(*mcp.TextContent).Text,
	}
}

func main() {
	version, servers, target, args := os.Args[1], os.Args[2], os.Args[3], os.Args[4:]
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: target}
	if len(args) > 0 {
		transport = &mcp.CommandTransport{Command: exec.Command(target, args...)}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "go", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: object{"name": "é語😀"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			progressed <- req.Params.ProgressToken
		},
	})
	session := must(client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	defer session.Close()

	var tools []string
	for _, tool := range must(session.ListTools(ctx, nil)).Tools {
		tools = append(tools, tool.Name)
	}
	visits := object{}
	for _, server := range strings.Split(servers, ",") {
		visits[server] = visit(session, server)
	}
	report := object{"version": session.InitializeResult().ProtocolVersion, "tools": tools, "visits": visits}
	must(os.Stdout.Write(must(json.Marshal(report))))
}
